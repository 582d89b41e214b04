#include "report/verdicts.h"

#include "op/op.h"
#include "report/errors.h"

enum { LISTED_FRAMES = 10 };

bool verdicts_is_finding(const test_result *r)
{
    const op_def *op = r->message && r->accuracy.judged ? op_find(r->op, NULL) : NULL;
    return op && op->describe;
}

static void add_line(GString *text, const char *label, const char *value)
{
    if (value && *value)
        g_string_append_printf(text, "  %-10s%s\n", label, value);
}

static void add_finding(GString *out, const result_accuracy *accuracy, fact_writer *add)
{
    g_autofree char *worst = accuracy->worst.operand ? errors_describe_element(&accuracy->worst) : NULL;
    add(out, "where", accuracy->pattern);
    add(out, "worst", worst);
}

static void add_edge(GString *out, const test_result *r, fact_writer *add)
{
    if (!r->edge)
        return;
    const op_def *op = op_find(r->op, NULL);
    const char *name = op_edge_names[r->edge], *demand = op ? op_demand_at(op, r->edge).text : NULL;
    g_autofree char *text = g_strdup_printf("%s%s%s (if the kernel is meant to differ, declare `waives = %s`)", name,
                                            demand ? ": " : "", demand ? demand : "", name);
    add(out, "edge", text);
}

static void add_crash(GString *out, const test_result *r, fact_writer *add)
{
    add(out, "while", crash_phase_names[r->phase]);
    for (size_t i = 0; r->backtrace && r->backtrace[i] && i < LISTED_FRAMES; i++)
        add(out, i ? "" : "backtrace", r->backtrace[i]);
}

void verdicts_explain(GString *out, const test_result *r, fact_writer *add)
{
    g_autofree char *surprise =
        g_strdup_printf("its status is %s, which the baseline does not expect", status_names[r->status]);
    if (r->outcome)
        add(out, "baseline", result_fails_run(r) ? surprise : outcome_names[r->outcome]);
    if (r->status == STATUS_PASS && !r->warned)
        return;
    add_edge(out, r, add);
    add(out, r->gate ? gate_names[r->gate] : "cause", r->message);
    add_crash(out, r, add);
    add_finding(out, &r->accuracy, add);
    add(out, "declared", r->rounds);
    add(out, "waived", r->waives);
    add(out, "flaky", r->flaky ? "a rerun passed" : NULL);
    add(out, "replay", r->replay);
    add(out, "fails", r->condition);
    if (r->shrunk && !g_str_equal(r->shrunk->case_id, r->case_id)) {
        add(out, "smallest", r->shrunk->case_id);
        add(out, "values", r->shrunk->values);
        add_finding(out, &r->shrunk->accuracy, add);
        add(out, "replay", r->shrunk->replay);
    }
    add(out, "repro", r->repro);
}

const char *verdicts_headline(const test_result *r)
{
    if (r->warned)
        return "warning";
    return r->outcome ? outcome_names[r->outcome] : status_names[r->status];
}

char *verdicts_describe(const test_result *r)
{
    g_autofree char *headline = g_strdelimit(g_ascii_strup(verdicts_headline(r), -1), "_", ' ');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s  %s, kernel %s%s%s on %s\n", headline, r->case_id, r->kernel, r->pass ? ", pass " : "",
                    r->pass ? r->pass : "", r->device);
    verdicts_explain(text, r, add_line);
    return g_string_free(text, false);
}

void verdicts_list_gaps(GString *out, const result_document *d)
{
    for (char **gap = d->gaps; gap && *gap; gap++)
        g_string_append_printf(out, "NOT SHOWN  %s\n%s", *gap, gap[1] ? "" : "\n");
}
