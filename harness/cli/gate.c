#include "cli/gate.h"

#include "base/file.h"
#include "report/junit.h"
#include "report/verdicts.h"

struct cli_gate_options cli_gate;

check_baseline *cli_gate_open(GError **error)
{
    if (cli_gate.update_baseline && !cli_gate.baseline)
        return fail_null(error, ERROR_INPUT, "--update-baseline needs --baseline FILE");
    if (g_strcmp0(cli_gate.junit, "-") == 0 && g_strcmp0(cli_json_option, "-") == 0)
        return fail_null(error, ERROR_INPUT, "standard output cannot take both --json and --junit");
    g_autoptr(check_baseline) baseline = check_baseline_new();
    bool is_new = cli_gate.update_baseline && !g_file_test(cli_gate.baseline, G_FILE_TEST_EXISTS);
    bool ok = (!cli_gate.baseline || is_new || check_baseline_read(baseline, cli_gate.baseline, error)) &&
              (!cli_gate.skips || check_baseline_read_patterns(baseline, cli_gate.skips, "Skip", error)) &&
              (!cli_gate.flakes || check_baseline_read_patterns(baseline, cli_gate.flakes, "Flake", error)) &&
              file_can_write(cli_json_option, error) && file_can_write(cli_gate.junit, error) &&
              file_can_write(cli_gate.update_baseline ? cli_gate.baseline : NULL, error);
    return ok ? g_steal_pointer(&baseline) : NULL;
}

/* The results as the baseline judges them, and then those that it misses. */
typedef struct {
    check_baseline *baseline;
    document_results results;
    json_t *missing;
} judged;

static json_t *get_judged(void *context, size_t index)
{
    judged *j = context;
    if (index >= j->results.count)
        return json_incref(json_array_get(j->missing, index - j->results.count));
    json_t *result = j->results.get(j->results.context, index);
    if (result && (cli_gate.baseline || cli_gate.flakes))
        check_baseline_judge(j->baseline, result);
    return result;
}

cli_exit cli_gate_close(check_baseline *baseline, const json_t *document, document_results results, GError **error)
{
    if (cli_gate.update_baseline && !check_baseline_update(baseline, document, results, cli_gate.baseline, error))
        return cli_error();
    judged j = {baseline, results};
    document_results all = {get_judged, &j, results.count};
    for (size_t i = 0; cli_gate.baseline && i < results.count; i++)
        json_decref(get_judged(&j, i));
    g_autoptr(json_t) missing = j.missing = check_baseline_missing(baseline, document);
    all.count += json_array_size(missing);

    document_summary summary;
    g_autofree char *report = verdicts_summarize(document, all, &summary);
    cli_progress(NULL);
    if (g_strcmp0(cli_gate.junit, "-") != 0)
        fputs(report, cli_out());
    document_results writing = all;
    if ((cli_json_option && !document_write(document, document_next, &writing, cli_json_option, error)) ||
        (cli_gate.junit && !junit_write(document, all, cli_gate.junit, error)))
        return cli_error();
    cli_exit status = cli_outcome(summary.fail, summary.pass + summary.known);
    if (status == EXIT_NOTHING_RAN)
        cli_note("no case was judged");
    return status;
}
