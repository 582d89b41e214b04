/* assay compare */
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "report/change.h"
#include "report/comparison.h"

static char *threshold_option;
static gboolean markdown;

static bool read_threshold(double *threshold, GError **error)
{
    if (!threshold_option)
        return true;
    g_autofree char *number =
        g_strndup(threshold_option, strlen(threshold_option) - g_str_has_suffix(threshold_option, "%"));
    if (!text_real("--threshold", number, threshold, error))
        return false;
    *threshold /= 100;
    return *threshold >= 0 || fail(error, ERROR_INPUT, "--threshold is a percentage, and cannot be negative");
}

static cli_exit run(char **operands, GError **error)
{
    double threshold = CHANGE_THRESHOLD;
    g_autoptr(json_t) before = read_threshold(&threshold, error) ? results_read(operands[0], error) : NULL;
    g_autoptr(json_t) after = before ? results_read(operands[1], error) : NULL;
    if (!after)
        return cli_error();
    if (results_kind_of(before) != results_kind_of(after)) {
        error_set(error, ERROR_INPUT, "%s is from `assay %s` and %s from `assay %s`, which do not compare", operands[0],
                  document_get_text(before, "command"), operands[1], document_get_text(after, "command"));
        return cli_error();
    }

    g_autoptr(json_t) compared =
        document_new("compare", cli_command_line(), json_integer_value(json_object_get(after, "seed")));
    json_object_set(compared, "devices", json_object_get(after, "devices"));
    json_object_set(compared, "old_devices", json_object_get(before, "devices"));
    comparison_make(before, after, threshold, compared);
    g_autoptr(GString) text = g_string_new(NULL);
    comparison_write(text, before, after, compared, markdown);
    fputs(text->str, cli_out());
    if (cli_json_option && !document_write(compared, NULL, NULL, cli_json_option, error))
        return cli_error();

    document_summary summary = {0};
    const json_t *results = json_object_get(compared, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        document_count(&summary, json_array_get(results, i));
    if (!summary.fail && !summary.pass)
        cli_note("the two files have no case that ran in both");
    return cli_outcome(summary.fail, summary.pass);
}

const cli_command cli_compare = {
    .name = "compare",
    .operands = "OLD NEW",
    .summary = "Show what changed between two results of `bench`, or of `check`",
    .example = "assay compare main.json branch.json --markdown --threshold 3",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        (const GOptionEntry[]){
            {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold_option,
             "Exit 1 if a case is slower by more than this (default 5)", "PERCENT"},
            {"markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Write for a pull request", NULL},
            {0},
        },
    .run = run,
};
