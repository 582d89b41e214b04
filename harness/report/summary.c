#include "report/summary.h"

#include "report/brief.h"
#include "report/kernel_rows.h"
#include "report/verdicts.h"

enum { LISTED_REASONS = 3 };

static void put_remarks(GString *text, const grouping *remarks, size_t most)
{
    for (guint i = 0; i < MIN(remarks->groups->len, most); i++) {
        const group *remark = remarks->groups->pdata[i];
        g_string_append_printf(text, "      %3u x %s\n", remark->items->len, remark->key);
    }
    if (remarks->groups->len > most)
        g_string_append_printf(text, "            and %zu more, which --json gives\n", remarks->groups->len - most);
}

static void put_row(GString *text, const kernel_row *row)
{
    const test_result *first = row->first;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "  %-19s %-18s %6zu %5zu %5zu %11s %8s %8s", first->op, first->kernel, row->counts.pass,
                    row->counts.fail + row->counts.known, row->counts.skip, errors_bound_used(&row->errors).text,
                    errors_usual_ulp(&row->errors).text, errors_max_ulp(&row->errors).text);
    if (first->rounds)
        g_string_append_printf(line, "  rounds %s", first->rounds);
    if (first->waives)
        g_string_append_printf(line, "  waives %s", first->waives);
    g_string_append_printf(text, "%s\n", g_strchomp(line->str));
    for (guint i = 0; i < row->findings->len; i++)
        g_string_append_printf(text, "            %s\n", ((const test_result *)row->findings->pdata[i])->message);
    put_remarks(text, &row->notes, SIZE_MAX);
    put_remarks(text, &row->skips, LISTED_REASONS);
    g_autofree char *reach = kernel_row_reach(row);
    if (reach)
        g_string_append_printf(text, "            %s\n", reach);
}

static void put_device(GString *text, const dev_info *device, const GPtrArray *rows)
{
    bool headed = false;
    for (guint i = 0; i < rows->len; i++) {
        const kernel_row *row = rows->pdata[i];
        if (!g_str_equal(row->first->device, device->id))
            continue;
        if (!headed)
            g_string_append_printf(text, "%s  %s, %s\n  %-19s %-18s %6s %5s %5s %11s %8s %8s\n", device->id,
                                   device->name, device->driver_version, "op", "kernel", "pass", "fail", "skip",
                                   "bound used", "99% ULP", "max ULP");
        headed = true;
        put_row(text, row);
    }
    g_string_append(text, headed ? "\n" : "");
}

static void put_warnings(GString *text, const kernel_row *row)
{
    for (size_t edge = 0; edge < OP_EDGE_COUNT; edge++)
        if (row->warnings[edge]) {
            g_autofree char *account = verdicts_describe(row->warnings[edge]);
            g_string_append_printf(text, "%s\n", account);
        }
}

static void put_failures(GString *text, const kernel_row *row)
{
    size_t shown = MIN(row->failures->len, ROW_FAILURES);
    if (shown == 0)
        return;
    g_autofree char *account = verdicts_describe(row->failures->pdata[0]);
    g_string_append(text, account);
    for (size_t i = 1; i < shown; i++) {
        const test_result *other = row->failures->pdata[i];
        g_string_append_printf(text, "  %-10s%s (%s)\n", "also", other->case_id, verdicts_headline(other));
    }
    if (row->counts.fail > shown)
        g_string_append_printf(text, "  %-10s%zu more\n", "also", row->counts.fail - shown);
    g_string_append_c(text, '\n');
}

char *summary_of_check(const result_document *d, result_stream results, bool verbose, result_counts *counts)
{
    g_autoptr(GPtrArray) rows = kernel_rows_of(results, counts);
    GString *text = g_string_new(NULL);
    verbose |= counts->fail && rows->len <= FEW_KERNELS;
    if (!verbose)
        brief_append(text, d, rows);
    for (guint i = 0; verbose && i < d->devices->len; i++)
        put_device(text, &document_device_at(d, i)->info, rows);
    for (guint i = 0; verbose && i < rows->len; i++)
        put_warnings(text, rows->pdata[i]);
    for (guint i = 0; i < rows->len; i++)
        put_failures(text, rows->pdata[i]);
    verdicts_list_gaps(text, d);
    g_string_append_printf(text, "%zu passed, %zu failed, %zu skipped", counts->pass, counts->fail, counts->skip);
    if (counts->known)
        g_string_append_printf(text, ", %zu known to fail", counts->known);
    g_string_append_c(text, '\n');
    return g_string_free(text, false);
}
