#include "report/overview.h"

#include "report/files.h"
#include "report/kernel_rows.h"
#include "report/text_table.h"
#include "report/verdicts.h"

/* With more ops than this, the matrix shows those that failed, and folds the whole. */
enum { FEW_OPS = 8 };

static void put_chip(page *p, const char *style, size_t count, const char *what)
{
    if (count)
        g_string_append_printf(p->html, "<span class=\"chip %s\">%zu %s</span>", style, count, what);
}

/* Why a run in which nothing failed may still not be trusted. Returns whether there is such a reason. */
static bool put_doubts(GString *html, const collection *c)
{
    for (guint i = 0; i < c->files->len; i++) {
        const collected_file *file = c->files->pdata[i];
        const result_document *d = file->document;
        if (d->interrupted || (d->plan && !d->complete))
            markup_append(html, "<p>%s is from a run that was interrupted.</p>\n", file->name);
        for (char **gap = d->gaps; gap && *gap; gap++)
            markup_append(html, "<p>In %s, %s.</p>\n", file->name, *gap);
    }
    return html->len > 0;
}

void section_verdict(page *p, const collection *c)
{
    result_counts all = {0};
    size_t timed = 0, elsewhere = files_count_failures(c);
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        result_counts checks = collection_tally(d->checked).counts, times = collection_tally(d->timed).counts;
        all.pass += checks.pass;
        all.fail += checks.fail + times.fail;
        all.skip += checks.skip + times.skip;
        all.known += checks.known;
        timed += times.pass;
    }
    g_autoptr(GString) doubts = g_string_new(NULL);
    bool doubtful = put_doubts(doubts, c) || (all.skip && !(all.pass + all.known + timed));
    size_t failed = all.fail + elsewhere;
    if (failed)
        g_string_append_printf(p->html, "<header class=\"bad\"><h1>%zu %s</h1>", failed,
                               failed == 1 ? "failure" : "failures");
    else if (doubtful)
        page_put(p, "<header class=\"doubtful\"><h1>Nothing failed, but too little was judged</h1>");
    else
        page_put(p, "<header><h1>%s</h1>", all.known ? "No new failure" : "Nothing failed");
    page_put(p, "\n<p>");
    put_chip(p, "fail", all.fail, "failed");
    put_chip(p, "fail", elsewhere, "in other files");
    put_chip(p, "known", all.known, "failed as a baseline expects");
    put_chip(p, "pass", all.pass, "passed");
    put_chip(p, "skip", all.skip, "skipped");
    put_chip(p, "", timed, "timed");
    put_chip(p, "", c->devices->len, c->devices->len == 1 ? "device" : "devices");
    g_string_append_printf(p->html, "</p>\n%s</header>\n", doubts->str);
}

static void put_devices(page *p, const collection *c)
{
    enum { FAILED = 4 };
    g_autoptr(text_table) t =
        text_table_new("API", "device", "driver", ">passed", ">failed", ">skipped", ">bound used", ">timed");
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        const dev_info *info = &d->described->info;
        tally checks = collection_tally(d->checked);
        result_counts times = collection_tally(d->timed).counts;
        size_t failed = checks.counts.fail + times.fail;
        text_table_add(t, d->described->api, info->name, text_cell(t, "%s, %s", info->driver, info->driver_version),
                       text_count_cell(t, checks.counts.pass), text_count_cell(t, failed + checks.counts.known),
                       text_count_cell(t, checks.counts.skip + times.skip), errors_bound_used(&checks.errors).text,
                       text_count_cell(t, times.pass));
        if (failed + checks.counts.known)
            text_table_style(t, FAILED, failed ? "fail" : "known");
    }
    text_table_html(p->html, t);
}

static void put_cell(page *p, const collected_device *d, const char *op)
{
    g_autoptr(GPtrArray) results = collection_of_op(d->checked, op);
    tally t = collection_tally(results);
    size_t ran = t.counts.pass + t.counts.fail + t.counts.known;
    if (t.counts.fail)
        g_string_append_printf(p->html,
                               "<td class=\"fail\"><a class=\"fail\" href=\"#failures\"><b>%zu of %zu failed</b></a>",
                               t.counts.fail, ran);
    else if (t.counts.known)
        g_string_append_printf(p->html, "<td class=\"known\">%zu of %zu known to fail", t.counts.known, ran);
    else if (ran)
        g_string_append_printf(p->html, "<td class=\"pass\">%zu passed", ran);
    else
        g_string_append(p->html, t.counts.skip ? "<td class=\"skip\">" : "<td>");
    if (t.counts.skip)
        g_string_append_printf(p->html, "%s%zu skipped", ran ? ", " : "", t.counts.skip);
    page_put(p, "</td>");
}

static void put_matrix(page *p, const collection *c, bool failed_only)
{
    size_t start = p->html->len, rows = 0;
    page_put(p, "<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th>");
    for (size_t d = 0; d < c->devices->len; d++)
        if (collection_device(c, d)->checked->len)
            page_put(p, "<th>%s</th>", collection_device(c, d)->label);
    for (size_t o = 0; o < c->ops.groups->len; o++) {
        const group *op = c->ops.groups->pdata[o];
        if (failed_only && !collection_tally(op->items).counts.fail)
            continue;
        rows++;
        page_put(p, "</tr>\n<tr><th><a href=\"#op-%s\">%s</a></th>", op->key, op->key);
        for (size_t d = 0; d < c->devices->len; d++)
            if (collection_device(c, d)->checked->len)
                put_cell(p, c->devices->pdata[d], op->key);
    }
    page_put(p, "</tr>\n</table></div>\n");
    if (!rows)
        g_string_truncate(p->html, start);
}

/* One for each function, of each kernel and run. */
static void add_findings(text_table *t, const collection *c, const collected_device *d)
{
    g_auto(grouping) runs = grouping_new();
    for (guint i = 0; i < d->checked->len; i++)
        if (verdicts_is_finding(d->checked->pdata[i]))
            grouping_add(&runs, collection_kernel_key(c, d->checked->pdata[i]), d->checked->pdata[i]);
    for (guint i = 0; i < runs.groups->len; i++) {
        const group *run = runs.groups->pdata[i];
        g_autoptr(GPtrArray) rows = kernel_rows_of(result_stream_of(run->items), &(result_counts){0});
        const GPtrArray *findings = ((const kernel_row *)rows->pdata[0])->findings;
        for (guint f = 0; f < findings->len; f++) {
            const test_result *r = findings->pdata[f];
            text_table_add(t, d->label, g_hash_table_lookup(c->runs, r), r->message);
        }
    }
}

static void put_findings(page *p, const collection *c)
{
    g_autoptr(text_table) t = text_table_new("device", "run", "finding");
    for (size_t i = 0; i < c->devices->len; i++)
        add_findings(t, c, collection_device(c, i));
    page_fold fold = page_fold_begin(p, "What the probes found", false);
    text_table_html(p->html, t);
    page_fold_end(p, fold);
}

void section_matrix(page *p, const collection *c)
{
    put_devices(p, c);
    bool has_few = c->ops.groups->len <= FEW_OPS;
    put_matrix(p, c, !has_few);
    page_fold fold = page_fold_begin(p, "Every op on every device", false);
    if (!has_few)
        put_matrix(p, c, false);
    page_fold_end(p, fold);
    put_findings(p, c);
}
