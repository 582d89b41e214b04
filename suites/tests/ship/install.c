/* What `meson install` gives works with nothing of the checkout. */
#include "support.h"

/* Leaves the installed tree in ./root, its prefix in $prefix, and pkg-config and the loader looking there. */
#define INSTALLED                                                                                                      \
    "export PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_PATH=$(dirname $(find $PWD/root -name assay.pc)); "            \
    "export LD_LIBRARY_PATH=${PKG_CONFIG_PATH%%/pkgconfig}; prefix=$(dirname $(find $PWD/root -name bin)); "

static void install(void)
{
    ASSERT_EXIT(test_shell("meson install -C \"$(dirname \"$(command -v assay)\")\" --no-rebuild --destdir $PWD/root"),
                0);
}

START_TEST(the_example_builds_through_pkg_config_and_catches_its_softmax)
{
    install();
    /* A library built with a sanitizer needs a program that is too. */
    test_output output = test_shell(
        INSTALLED
        "if ldd $LD_LIBRARY_PATH/libassay.so | grep -q libasan; then extra=-fsanitize=address; fi; "
        "cc -Wall -Wextra -Werror -std=c99 -pedantic $extra %s $(pkg-config --cflags --libs assay) -lm && ./a.out",
        test_source("docs/examples/library/softmax.c"));
    ASSERT_EXIT(output, 1);
    ASSERT_CONTAINS(output.out, "WRONG  softmax:");
}

START_TEST(the_library_exports_its_header_alone)
{
    install();
    test_output exported =
        test_shell(INSTALLED "nm -D --defined-only $LD_LIBRARY_PATH/libassay.so | awk '{ print $3 }' | sort");
    test_output declared =
        test_shell(INSTALLED "grep ^ASSAY_API $prefix/include/assay.h | grep -o 'assay_[a-z_]*(' | tr -d '(' | sort");
    ASSERT_CONTAINS(declared.out, "assay_check\n");
    ck_assert_str_eq(exported.out, declared.out);
}

START_TEST(the_installed_program_checks_and_runs)
{
    install();
    ASSERT_EXIT(test_shell(INSTALLED "$prefix/bin/assay check --op softmax --cases 4 --device vulkan && "
                                     "$prefix/bin/assay run synth:tiny -n 4 --device vulkan"),
                0);
    ASSERT_CONTAINS(test_shell(INSTALLED "cat $prefix/share/man/man1/assay.1").out, ".B \\-\\-junit FILE");
}

START_TEST(completion_knows_commands_options_and_ops)
{
    test_write("complete", ". \"$1\"; shift; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1))\n"
                           "_assay assay \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo \"${COMPREPLY[@]}\"\n");
    test_output output =
        test_shell("for line in che 'check --jun' 'check --op softm'; do bash complete %s assay $line; done",
                   test_source("docs/completion.bash"));
    ck_assert_str_eq(output.out, "check\n--junit\nsoftmax\n");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_example_builds_through_pkg_config_and_catches_its_softmax);
    tcase_add_test(tests, the_library_exports_its_header_alone);
    tcase_add_test(tests, the_installed_program_checks_and_runs);
    tcase_add_test(tests, completion_knows_commands_options_and_ops);
}
