/* A command parses its options into a struct, calls the library, and prints. Only this folder prints or exits. */
#pragma once

#include "cli/console.h"
#include "result/result.h"

typedef enum { EXIT_HELD, EXIT_FAILED, EXIT_USAGE, EXIT_NOTHING_RAN } cli_exit;

/* A command is a file NAME.c that defines cli_NAME, and a word in meson.build. */
typedef struct {
    cli_usage usage;
    /* It starts with cli_parse(). An error that it sets is printed as one line, and gives the exit code of its
     * error_code. */
    cli_exit (*run)(cli *c, GError **error);
} cli_command;

/* All of a program's main(). `commands` is NULL-ended. */
int cli_main(const cli_program *program, const cli_command *const *commands, int argc, char **argv);

/* For `return cli_error();` once *error is set, or cli_parse() has failed. */
static inline cli_exit cli_error(void)
{
    return EXIT_USAGE;
}

static inline cli_exit cli_outcome(result_counts counts)
{
    if (counts.fail)
        return EXIT_FAILED;
    return result_counts_suffice(counts) ? EXIT_HELD : EXIT_NOTHING_RAN;
}
