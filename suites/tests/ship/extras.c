/* ci/install-extras installs each thing once. A stand-in for micromamba notes what it is asked for. */
#include "support.h"

static const char STAND_IN[] = "#!/bin/sh\n"
                               "echo \"$@\" >>calls\n"
                               "while [ \"$1\" != --prefix ]; do shift; done\n"
                               "records=$2/conda-meta\n"
                               "case $records in \"$PWD\"/*) ;; *) exit 1 ;; esac\n"
                               "mkdir -p \"$records\"\n"
                               "while [ \"$1\" != conda-forge ]; do shift; done\n"
                               "shift\n"
                               "for package; do touch \"$records/${package%%[<>=]*}-1.0-0.json\"; done\n";

/* Returns the calls that the script made, one a line. */
static const char *install(const char *option)
{
    test_write("bin/micromamba", STAND_IN);
    test_write("calls", "");
    ASSERT_EXIT(
        test_shell("chmod +x bin/micromamba && PATH=$PWD/bin:$PATH %s %s", test_source("ci/install-extras"), option),
        0);
    return test_read("calls");
}

START_TEST(only_what_is_missing_is_installed_and_lavapipe_only_for_the_tests)
{
    g_setenv("XDG_DATA_HOME", test_scratch("data"), true);
    const char *first = install("");
    ASSERT_CONTAINS(first, "shaderc");
    ck_assert_ptr_null(strstr(first, "lavapipe"));
    const char *second = install("");
    ck_assert_str_eq(second, "");

    const char *for_tests = install("--tests");
    ASSERT_CONTAINS(for_tests, "assay/lavapipe --override-channels --channel conda-forge mesa-lavapipe");
    ASSERT_CONTAINS(for_tests, "assay/ggml --override-channels --channel conda-forge llama.cpp");
    ASSERT_CONTAINS(for_tests, "pytorch");
    ck_assert_ptr_null(strstr(for_tests, "shaderc"));

    ASSERT_EXIT(test_shell("rm data/assay/extras/conda-meta/shaderc*"), 0);
    const char *repair = install("--tests");
    ASSERT_CONTAINS(repair, "shaderc");
    ck_assert_ptr_null(strstr(repair, "lavapipe"));
}

START_TEST(the_real_packages_are_seen_to_be_installed)
{
    test_require_recent_shaderc();
    test_use_recent_lavapipe();
    const char *calls = install("--tests");
    ck_assert_str_eq(calls, "");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, only_what_is_missing_is_installed_and_lavapipe_only_for_the_tests);
    tcase_add_test(tests, the_real_packages_are_seen_to_be_installed);
}
