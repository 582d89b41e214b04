/* Runs the commands that the docs show: each page's ```sh blocks, in order, from an empty folder. */
#include <glob.h>

#include "support.h"

static glob_t pages;

START_TEST(a_pages_commands_run)
{
    const char *page = pages.gl_pathv[_i];
    const char *script = test_shell("awk '/^```/ { inside = $0 == \"```sh\"; next } inside' %s", page).out;
    const char *const files[] = {"stories260K.bin", "stories260K.gguf", "tok512.bin"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (strstr(script, files[i]))
            ASSERT_EXIT(test_shell("ln -s %s/%s .", test_shared("data/stories260K"), files[i]), 0);
    if (strstr(script, "webgpu"))
        test_api(TEST_APIS - 1);
    test_write(".script", script);
    test_output output = test_shell("ASSAY=%s bash -ex .script", test_source(""));
    const char *last = g_strrstr(output.err, "\n+ ");
    ck_assert_msg(output.status == 0, "%s: %.2000s", page, last ? last : output.err);
}

START_TEST(links_lead_somewhere)
{
    test_output broken = test_shell(
        "cd %s && for page in README.md docs/*.md results/*.md; do grep -o ']([^)#:]*[)#]' $page | tr -d ']()#' | "
        "while read -r link; do test -e $(dirname $page)/$link || echo $page: $link; done; done",
        test_source(""));
    ck_assert_str_eq(broken.out, "");
    ck_assert_str_eq(broken.err, "");
}

void test_register(TCase *tests)
{
    glob(test_source("README.md"), 0, NULL, &pages);
    glob(test_source("docs/*.md"), GLOB_APPEND, NULL, &pages);
    /* A page with no commands is no test. */
    for (size_t i = 0; i < pages.gl_pathc; i++)
        if (strstr(test_read(pages.gl_pathv[i]), "```sh\n"))
            tcase_add_loop_test(tests, a_pages_commands_run, (int)i, (int)i + 1);
    tcase_add_test(tests, links_lead_somewhere);
}
