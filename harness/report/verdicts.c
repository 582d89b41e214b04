#include "report/verdicts.h"

#include <string.h>

enum { LISTED_FAILURES = 3, LISTED_REASONS = 3 };

static void add_line(GString *text, const char *label, const char *value)
{
    if (*value)
        g_string_append_printf(text, "  %-10s%s\n", label, value);
}

static void add_finding(GString *text, const json_t *result)
{
    add_line(text, "where", document_get_text(result, "pattern"));
    const json_t *worst = json_object_get(result, "worst");
    if (worst)
        g_string_append_printf(text, "  %-10s%s[%.0f]: got %.9g, expected %.9g, %.3g ULP off, bound %.3g\n", "worst",
                               document_get_text(worst, "operand"), document_get_number(worst, "index"),
                               document_get_number(worst, "got"), document_get_number(worst, "expected"),
                               document_get_number(worst, "ulp"), document_get_number(worst, "bound"));
}

char *verdicts_describe(const json_t *result)
{
    const char *outcome = document_get_text(result, "outcome"), *gate = document_get_text(result, "gate");
    const char *status = document_get_text(result, "status");
    g_autofree char *headline = g_strdelimit(g_ascii_strup(*outcome ? outcome : status, -1), "_", ' ');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s  %s, kernel %s on %s\n", headline, document_get_text(result, "case"),
                    document_get_text(result, "kernel"), document_get_text(result, "device"));
    if (*outcome)
        g_string_append_printf(text, "  %-10sits status is %s, which the baseline does not expect\n", "baseline",
                               status);
    if (g_str_equal(status, "pass"))
        return g_string_free(text, false);
    add_line(text, *gate ? gate : "cause", document_get_text(result, "message"));
    add_finding(text, result);
    add_line(text, "declared", document_get_text(result, "rounds"));
    add_line(text, "flaky", json_is_true(json_object_get(result, "flaky")) ? "a rerun passed" : "");
    add_line(text, "replay", document_get_text(result, "replay"));
    const json_t *shrunk = json_object_get(result, "shrunk");
    add_line(text, "fails", document_get_text(result, "condition"));
    if (shrunk && !g_str_equal(document_get_text(shrunk, "case"), document_get_text(result, "case"))) {
        add_line(text, "smallest", document_get_text(shrunk, "case"));
        add_finding(text, shrunk);
        add_line(text, "replay", document_get_text(shrunk, "replay"));
    }
    add_line(text, "repro", document_get_text(result, "repro"));
    return g_string_free(text, false);
}

/* The results of one kernel on one device. */
typedef struct {
    json_t *first;
    document_summary summary;
    double max_ulp, bound_used;
    json_t *notes;    /* a count for each reason to skip, and each thing that a passing result says */
    json_t *failures; /* the first few, and one that was shrunk at their head */
} row;

static void row_free(void *data)
{
    row *r = data;
    json_decref(r->first);
    json_decref(r->notes);
    json_decref(r->failures);
    g_free(r);
}

static bool same(const json_t *a, const json_t *b, const char *key)
{
    return g_str_equal(document_get_text(a, key), document_get_text(b, key));
}

static row *row_for(GPtrArray *rows, json_t *result)
{
    for (guint i = rows->len; i-- > 0;) {
        row *r = rows->pdata[i];
        if (same(r->first, result, "op") && same(r->first, result, "kernel") && same(r->first, result, "device"))
            return r;
    }
    row *r = g_new(row, 1);
    *r =
        (row){json_incref(result), .max_ulp = NAN, .bound_used = NAN, .notes = json_object(), .failures = json_array()};
    g_ptr_array_add(rows, r);
    return r;
}

static void add_to_row(row *r, json_t *result)
{
    document_count(&r->summary, result);
    r->max_ulp = fmax(r->max_ulp, document_get_number(result, "max_ulp"));
    r->bound_used = fmax(r->bound_used, document_get_number(result, "bound_used"));
    const char *message = document_get_text(result, "message"), *outcome = document_get_text(result, "outcome");
    if (document_fails_run(result)) {
        if (json_object_get(result, "shrunk") || json_object_get(result, "repro"))
            json_array_insert(r->failures, 0, result);
        else if (json_array_size(r->failures) <= LISTED_FAILURES)
            json_array_append(r->failures, result);
    } else if (*message) {
        bool skipped = g_str_equal(document_get_text(result, "status"), "skip");
        g_autofree char *note = g_strconcat(skipped ? "skip" : outcome, skipped || *outcome ? ": " : "", message, NULL);
        json_object_set_new(r->notes, note, json_integer(json_integer_value(json_object_get(r->notes, note)) + 1));
    }
}

static void print_row(GString *text, const row *r)
{
    const char *rounds = document_get_text(r->first, "rounds");
    g_string_append_printf(text, "  %-18s %-18s %6zu %5zu %5zu", document_get_text(r->first, "op"),
                           document_get_text(r->first, "kernel"), r->summary.pass, r->summary.fail + r->summary.known,
                           r->summary.skip);
    if (!isnan(r->max_ulp))
        g_string_append_printf(text, " %10.3g %10.3g", r->max_ulp, r->bound_used);
    g_string_append_printf(text, "%s%s\n", *rounds ? "  rounds " : "", rounds);
    const char *note;
    json_t *count;
    size_t skips = 0;
    json_object_foreach(r->notes, note, count)
        if (!g_str_has_prefix(note, "skip") || ++skips <= LISTED_REASONS)
            g_string_append_printf(text, "      %3d x %s\n", (int)json_integer_value(count), note);
    if (skips > LISTED_REASONS)
        g_string_append_printf(text, "            and %zu more reasons to skip, which --json gives\n",
                               skips - LISTED_REASONS);
}

static void print_device(GString *text, const json_t *device, const GPtrArray *rows)
{
    const char *id = document_get_text(device, "id");
    bool headed = false;
    for (guint i = 0; i < rows->len; i++) {
        const row *r = rows->pdata[i];
        if (!g_str_equal(document_get_text(r->first, "device"), id))
            continue;
        if (!headed)
            g_string_append_printf(text, "%s  %s, %s\n  %-18s %-18s %6s %5s %5s %10s %10s\n", id,
                                   document_get_text(device, "name"), document_get_text(device, "driver_version"), "op",
                                   "kernel", "pass", "fail", "skip", "max ULP", "bound used");
        headed = true;
        print_row(text, r);
    }
    g_string_append(text, headed ? "\n" : "");
}

static void print_failures(GString *text, const row *r)
{
    size_t shown = MIN(json_array_size(r->failures), LISTED_FAILURES + 1);
    for (size_t i = 0; i < shown; i++) {
        const json_t *result = json_array_get(r->failures, i);
        const char *outcome = document_get_text(result, "outcome");
        g_autofree char *account = i == 0
                                       ? verdicts_describe(result)
                                       : g_strdup_printf("  %-10s%s (%s)\n", "also", document_get_text(result, "case"),
                                                         *outcome ? outcome : document_get_text(result, "status"));
        g_string_append(text, account);
    }
    if (r->summary.fail > shown)
        g_string_append_printf(text, "  %-10s%zu more\n", "also", r->summary.fail - shown);
    g_string_append(text, shown ? "\n" : "");
}

char *verdicts_summarize(const json_t *document, document_results results, document_summary *summary)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_free);
    *summary = (document_summary){0};
    for (json_t *result; (result = document_next(&results)); json_decref(result)) {
        document_count(summary, result);
        add_to_row(row_for(rows, result), result);
    }
    GString *text = g_string_new(NULL);
    size_t i;
    json_t *device;
    json_array_foreach(json_object_get(document, "devices"), i, device)
        print_device(text, device, rows);
    for (i = 0; i < rows->len; i++)
        print_failures(text, rows->pdata[i]);
    g_string_append_printf(text, "%zu passed, %zu failed, %zu skipped", summary->pass, summary->fail, summary->skip);
    if (summary->known)
        g_string_append_printf(text, ", %zu known to fail", summary->known);
    g_string_append_c(text, '\n');
    return g_string_free(text, false);
}
