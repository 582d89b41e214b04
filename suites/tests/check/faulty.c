#include "faulty.h"

static void write_faulty(const char *source, const char *fault, const char *lines, const char *extra)
{
    g_autofree char *path = g_build_filename("suites/tests/check", source, NULL);
    g_autofree char *manifest = g_strdup_printf("[kernel]\nname = faulty\nop = gemv\nsource = %s\nbindings = w, x, y\n"
                                                "params = m, k\ngroups = cdiv(m, 8)\ndefines = %s\n%s%s\n",
                                                source, fault, lines, extra);
    test_write(source, test_read(test_source(path)));
    test_write("k.ini", manifest);
}

void write_faulty_glsl(const char *fault, const char *extra)
{
    write_faulty("faulty.comp", fault, "", extra);
}

void write_faulty_opencl(const char *fault, const char *extra)
{
    write_faulty("faulty.cl", fault, "entry = gemv\nlocal = 8\n", extra);
}

json_t *check_json(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *arguments = g_strdup_vprintf(format, args);
    va_end(args);
    test_output output = test_shell("assay check %s --json -", arguments);
    ASSERT_EXIT(output, status);
    json_t *document = json_loads(output.out, 0, NULL);
    ck_assert_msg(document, "not JSON alone: %.500s", output.out);
    return document;
}

json_t *read_document(const char *path)
{
    g_autoptr(GError) error = NULL;
    json_t *document = document_read_json(test_scratch(path), &error);
    REQUIRE(document, error);
    return document;
}

size_t summary_of(const json_t *document, const char *key)
{
    return (size_t)json_integer_value(json_object_get(json_object_get(document, "summary"), key));
}

json_t *result_with(const json_t *document, const char *key, const char *value)
{
    size_t i;
    json_t *result;
    json_array_foreach(json_object_get(document, "results"), i, result)
        if (g_str_equal(json_text(result, key), value))
            return result;
    ck_abort_msg("no result has %s = %s", key, value);
    return NULL;
}
