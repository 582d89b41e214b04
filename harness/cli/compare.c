#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "report/change.h"
#include "report/comparison_text.h"

static bool read_threshold(const char *text, double *threshold, GError **error)
{
    g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "%"));
    if (!text_real("--threshold", number, threshold, error))
        return false;
    *threshold /= 100;
    return *threshold >= 0 || fail(error, ERROR_INPUT, "--threshold is a percentage, and cannot be negative");
}

static cli_exit run(cli *c, GError **error)
{
    const char *percent = NULL;
    bool markdown = false;
    const option table[] = {
        {"--threshold PERCENT", "Exit 1 if a case is slower by more than this (default 5)", .text = &percent},
        {"--markdown", "Write for a pull request", .flag = &markdown},
        {0},
    };
    cli_add_options(c, table);
    double threshold = CHANGE_THRESHOLD;
    if (!cli_parse(c, error) || (percent && !read_threshold(percent, &threshold, error)))
        return cli_error();
    g_autoptr(comparison) compared = comparison_new(c->operands[0], c->operands[1], threshold, error);
    if (!compared)
        return cli_error();
    g_autofree char *text = comparison_describe(compared, markdown);
    cli_print(c, "%s", text);
    if (!comparison_write_json(compared, c->out.command_line, c->out.json, error))
        return cli_error();
    if (cli_outcome(compared->counts) == EXIT_NOTHING_RAN)
        cli_note(c, "the two files have no case that ran in both");
    return cli_outcome(compared->counts);
}

const cli_command cli_compare = {
    .usage =
        {
            .name = "compare",
            .operands = "OLD NEW",
            .summary = "Show what changed between two results of `bench`, or of `check`",
            .example = "assay compare main.json branch.json --markdown --threshold 3",
            .reads_operands = true,
            .min_operands = 2,
            .max_operands = 2,
        },
    .run = run,
};
