/* Bad usage gets one clear line and the right exit status. */
#include "support.h"

static const struct {
    const char *command;
    int status;
    const char *message;
} mistakes[] = {
    {"assay chekc", 2, "did you mean 'check'?"},
    {"assay check --sed 3", 2, "unknown option '--sed': did you mean '--seed'?"},
    {"assay check --seed", 2, "--seed"},
    {"assay check extra", 2, "unexpected argument 'extra'"},
    {"assay merge", 2, "too few arguments"},
    {"assay check --op sofmax", 2, "did you mean 'softmax'?"},
    {"assay check --op rope --kernel portabel", 2, "did you mean 'portable'?"},
    {"assay check --suite smoek", 2, "did you mean 'smoke'?"},
    {"assay check --device vulcan", 2, "did you mean 'vulkan'?"},
    {"assay check --cases 0", 2, "--cases must be a whole number from 1"},
    {"assay check --shard 0/4", 2, "from 1 to 4"},
    {"assay check --json - --junit -", 2, "cannot take both"},
    {"assay mutate --list -d opencl --json no/such/folder.json", 2, "cannot write no/such/folder.json"},
    {"assay mutate --timeout -1", 2, "--timeout cannot be negative"},
    {"assay bench -d opencl --op add,sofmax", 2, "unknown op 'sofmax'"},
    {"assay check --resume", 2, "--resume needs"},
    {"assay check --case softmax", 2, "is no case ID"},
    {"assay check --case softmax:rows=1:cols=1:flta:1", 2, "did you mean 'flat'?"},
    {"assay check -d cpu --op gemv_q4_0 --shape k=33", 2, "k must be a multiple of 32"},
    {"assay check -d cpu --op softmax --shape col=3", 2, "did you mean 'cols'?"},
    {"assay check -d cpu --json no/such/folder.json", 2, "cannot write no/such/folder.json"},
    {"printf '[a]\\ncaes = 1' >s.ini; assay check --suite s.ini", 2, "s.ini:2: unknown key 'caes'"},
    {"printf '\\357\\273\\277[a]\\r\\ncaes = 1' >s.ini; assay check --suite s.ini", 2, "s.ini:2: unknown key 'caes'"},
    {"assay check -d cpu --op gemv_q4_0 --shape m=4000000000,k=1048576", 3, "PiB of host memory"},
    {"assay check --device vulkan:9", 3, "no vulkan device matches 9"},
    {"VK_ICD_FILENAMES=none VK_DRIVER_FILES=none assay check --device opencl,vulkan", 3, "no vulkan device"},
    {"touch libspirv-cross-c-shared.so.0; LD_LIBRARY_PATH=$PWD assay check --device gles --op add", 3,
     "install libspirv-cross-c-shared0"},
    {"OCL_ICD_VENDORS=$PWD assay check --device opencl", 3, "no opencl device"},
};

START_TEST(a_mistake_gets_one_line)
{
    test_output output = test_shell("%s", mistakes[_i].command);
    ASSERT_EXIT(output, mistakes[_i].status);
    ASSERT_CONTAINS(output.err, mistakes[_i].message);
    ck_assert_str_eq(strchr(output.err, '\n'), "\n");
    ck_assert_str_eq(output.out, "");
}

START_TEST(every_command_has_help_with_an_example)
{
    test_output output = test_shell("assay --help | awk '/^  [a-z]/ { print $1 }' | while read -r command; do "
                                    "assay $command --help | grep -A9 ^Example | grep -q \"assay $command\" || exit; "
                                    "echo $command; done");
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(output.out, "devices\nlist\n");
}

START_TEST(help_has_one_style)
{
    test_output output =
        test_shell("assay --help | grep '^  [a-z]' >lines; for command in $(awk '{ print $1 }' lines); do "
                   "assay $command --help | grep -E '^  (-.,|   ) --'; done >>lines; cat lines");
    ASSERT_CONTAINS(output.out, "--json");
    g_auto(GStrv) lines = g_strsplit(g_strchomp((char *)output.out), "\n", -1);
    for (char **line = lines; *line; line++)
        ck_assert_msg(g_regex_match_simple("^  ([a-z]++|.{4}--\\S++ \\S*+) ++[A-Z].*[^.]$", *line, 0, 0),
                      "no capital first, or a full stop last: %s", *line);
}

START_TEST(a_short_option_may_touch_its_value)
{
    ASSERT_EXIT(test_shell("assay check -dcpu -j2 --op add --cases 2"), 0);
    ASSERT_CONTAINS(test_shell("assay check -j0").err, "not '0'");
    ASSERT_CONTAINS(test_shell("assay check --cases -j4").err, "not '-j4'");
}

START_TEST(junit_on_standard_output_stands_alone)
{
    ASSERT_EXIT(test_shell("assay check -d cpu --op add --cases 2 --junit - | xmllint --noout -"), 0);
}

START_TEST(list_shows_an_ops_operands_and_variables)
{
    test_output output = test_shell("assay list gemv_q4_0");
    ASSERT_CONTAINS(output.out, "q4_0 [m][k]");
    ASSERT_CONTAINS(output.out, "a multiple of 32");
}

START_TEST(a_terminal_gets_a_progress_line)
{
    const char *command = "assay check --device cpu --op add --cases 3";
    ASSERT_CONTAINS(test_shell("TERM=xterm script -qec '%s' /dev/null", command).out, "3/3  cpu  add");
    ck_assert_str_eq(test_shell("%s", command).err, "");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_gets_one_line, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, every_command_has_help_with_an_example);
    tcase_add_test(tests, help_has_one_style);
    tcase_add_test(tests, a_short_option_may_touch_its_value);
    tcase_add_test(tests, junit_on_standard_output_stands_alone);
    tcase_add_test(tests, list_shows_an_ops_operands_and_variables);
    tcase_add_test(tests, a_terminal_gets_a_progress_line);
}
