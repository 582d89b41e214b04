#include "stored.h"

static GPtrArray *documents;

/* Points a loader's variable at a driver, if the system has it. */
static void choose_driver(const char *variable, const char *pattern)
{
    test_output found = test_shell("ls %s", pattern);
    if (found.status == 0)
        g_setenv(variable, g_strdelimit(g_strchomp((char *)found.out), "\n", ':'), false);
}

void stored_copy(void)
{
    choose_driver("VK_DRIVER_FILES", "/usr/share/vulkan/icd.d/lvp_icd*.json");
    choose_driver("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    const char *folder = test_source("suites/release");
    ASSERT_EXIT(test_shell("cp -r %s/own %s/written .", folder, folder), 0);
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
}

json_t *present_json(const char *path)
{
    json_error_t problem;
    json_t *document = json_loads(test_read(path), 0, &problem);
    ck_assert_msg(document, "%s: %s", path, problem.text);
    if (!documents)
        documents = g_ptr_array_new();
    g_ptr_array_add(documents, document);
    return document;
}

json_t *stored_json(const char *name)
{
    g_autofree char *path = g_build_filename(test_source("suites/release/written"), name, NULL);
    return present_json(path);
}

const char *stored_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    ck_assert_msg(text, "there is no string called %s", key);
    return text;
}

json_t *stored_first(const json_t *document, const char *key)
{
    json_t *first = json_array_get(json_object_get(document, key), 0);
    ck_assert_msg(first, "there is nothing in %s", key);
    return first;
}

json_t *stored_run_again(const char *name, int status)
{
    g_autofree char *path = g_build_filename("written", name, NULL);
    ASSERT_EXIT(test_shell("rm %s && %s", path, stored_text(stored_json(name), "command_line")), status);
    return present_json(path);
}

void stored_assert_kept(json_t *released, json_t *present, const char *place)
{
    ck_assert_msg(released, "the release has no %s", place);
    ck_assert_msg(present, "%s is gone", place);
    const char *key = NULL;
    size_t index = 0;
    json_t *value = NULL;
    if (json_is_object(released)) {
        json_object_foreach(released, key, value) {
            g_autofree char *inner = g_strdup_printf("%s.%s", place, key);
            stored_assert_kept(value, json_object_get(present, key), inner);
        }
    } else if (json_is_array(released)) {
        ck_assert_msg(json_array_size(present) == json_array_size(released), "%s has another length", place);
        json_array_foreach(released, index, value) {
            g_autofree char *inner = g_strdup_printf("%s[%zu]", place, index);
            stored_assert_kept(value, json_array_get(present, index), inner);
        }
    } else if (!json_equal(released, present)) {
        ck_abort_msg("%s was %s, and is %s", place, json_dumps(released, JSON_ENCODE_ANY),
                     json_dumps(present, JSON_ENCODE_ANY));
    }
}
