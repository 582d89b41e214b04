#include <string.h>

#include "json_fields.h"
#include "mutate/catalogue.h"
#include "support.h"

START_TEST(the_whole_catalogue_is_caught)
{
    ASSERT_EXIT(test_shell("assay mutate --device vulkan,opencl --no-rules --json out.json"), 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) faults = mutate_catalogue_load(NULL, &error);
    g_autoptr(json_t) document = faults ? document_read_json(test_scratch("out.json"), &error) : NULL;
    REQUIRE(document, error);
    const json_t *score = json_array_get(json_object_get(document, "scores"), 0);
    ck_assert_uint_ge(faults->len, 40);
    ck_assert_int_eq(json_integer_value(json_object_get(score, "caught")), faults->len);
    const char *const gates[] = {"integrity", "bound", "exact", "noise", "sanitizer", "crash"};
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++)
        ck_assert_msg(json_object_get(json_object_get(score, "caught_by"), gates[i]), "%s caught nothing", gates[i]);
}
END_TEST

START_TEST(the_faults_of_matrix_kernels_are_caught)
{
    test_use_recent_lavapipe();
    const char *path = test_source("suites/faults/matrices.txt");
    /* Lavapipe takes many seconds to compile one of these kernels, and more on a busy machine. */
    ASSERT_EXIT(test_shell("assay mutate --device vulkan --no-rules --timeout 180 --faults %s --json out.json", path),
                0);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) faults = mutate_catalogue_load(path, &error);
    g_autoptr(json_t) document = faults ? document_read_json(test_scratch("out.json"), &error) : NULL;
    REQUIRE(document, error);
    const json_t *score = json_array_get(json_object_get(document, "scores"), 0);
    ck_assert_int_eq(json_integer_value(json_object_get(score, "caught")), faults->len);
}
END_TEST

#define HEAD "[a]\nclass: b\nstory: c\nkernel: softmax/portable\n"

static const struct {
    const char *text, *complaint;
} bad[] = {
    {HEAD "- no such text\n+ x\n", "f.txt:5: the edit of a matches kernels/softmax/portable.comp in 0 places"},
    {HEAD "- c += GROUP\n+ x\n", "in 3 places"},
    {HEAD "- void main\n+ x\n- main()\n+ y\n", "f.txt:7: two edits of a overlap"},
    {HEAD "file: none.glsl\n", "f.txt:5: the kernel has no source called none.glsl"},
    {HEAD "case: gemv_q4_0:m=1:k=32:grid:1\n", "another op"},
    {HEAD "- void main\n" HEAD, "f.txt:6: there is already a fault called a"},
    {HEAD, "needs a class, a story and an edit"},
    {"[a]\nkernel: softmax\n", "f.txt:2: a kernel is written OP/NAME"},
    {"[a]\nstroy: c\n", "story"},
    {"[a]\n- x\n", "must follow a 'kernel'"},
    {"class: b\n", "f.txt:1: a fault starts with"},
};

START_TEST(a_bad_catalogue_is_refused)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mutate_catalogue_load(test_write("f.txt", bad[_i].text), &error));
    ck_assert(error_is(error, ERROR_INPUT));
    ASSERT_CONTAINS(error->message, bad[_i].complaint);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_whole_catalogue_is_caught);
    tcase_add_test(tests, the_faults_of_matrix_kernels_are_caught);
    tcase_add_loop_test(tests, a_bad_catalogue_is_refused, 0, G_N_ELEMENTS(bad));
}
