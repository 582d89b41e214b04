/* The page's matrix, and its sections on speed and accuracy. */
#include "report/sections.h"

#include "report/figures.h"
#include "report/timings.h"

static void put_cell(page *p, const collected_device *d, const char *op)
{
    g_autoptr(GPtrArray) results = collection_filter(d->checked, op, NULL);
    tally t = collection_tally(results);
    size_t ran = t.counts.pass + t.counts.fail + t.counts.known;
    if (t.counts.fail)
        g_string_append_printf(p->html,
                               "<td class=\"fail\"><a class=\"fail\" href=\"#failures\"><b>%zu of %zu failed</b></a>",
                               t.counts.fail, ran);
    else if (t.counts.known)
        g_string_append_printf(p->html, "<td class=\"known\">%zu of %zu known to fail", t.counts.known, ran);
    else if (ran)
        g_string_append_printf(p->html, "<td class=\"pass\"><small>%.0f%%</small>%zu passed", 100 * t.bound_used, ran);
    else
        g_string_append(p->html, t.counts.skip ? "<td class=\"skip\">" : "<td>");
    if (t.counts.skip)
        g_string_append_printf(p->html, "%s%zu skipped", ran ? ", " : "", t.counts.skip);
    page_put(p, "</td>");
}

void section_matrix(page *p, const collection *c)
{
    if (!c->ops->len)
        return;
    page_put(p, "<p class=\"quiet\">The cases of all of an op's kernels. The percentage is the most of its error bound "
                "that any output used.</p>\n<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th>");
    for (size_t d = 0; d < c->devices->len; d++)
        if (collection_device(c, d)->checked->len)
            page_put(p, "<th>%s</th>", collection_device(c, d)->label);
    for (size_t o = 0; o < c->ops->len; o++) {
        page_put(p, "</tr>\n<tr><th><a href=\"#op-%s\">%s</a></th>", c->ops->pdata[o], c->ops->pdata[o]);
        for (size_t d = 0; d < c->devices->len; d++)
            if (collection_device(c, d)->checked->len)
                put_cell(p, c->devices->pdata[d], c->ops->pdata[o]);
    }
    page_put(p, "</tr>\n</table></div>\n");
}

static const char *first_skip_reason(const GPtrArray *results)
{
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        if (r->status == STATUS_SKIP && r->message)
            return r->message;
    }
    return "";
}

static void add_count(text_table *rows, size_t count, const char *style)
{
    if (!count) {
        text_table_skip(rows, 1);
        return;
    }
    text_table_add(rows, "%zu", count);
    text_table_style(rows, style);
}

static void add_kernels(text_table *rows, const collected_device *d, const char *op)
{
    g_autoptr(GPtrArray) results = collection_filter(d->checked, op, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < results->len; i++) {
        const char *name = ((const test_result *)results->pdata[i])->kernel;
        if (!g_hash_table_add(seen, (void *)name))
            continue;
        g_autoptr(GPtrArray) own = collection_filter(results, op, name);
        tally t = collection_tally(own);
        text_table_add(rows, "%s", d->label);
        text_table_add(rows, "%s", name);
        add_count(rows, t.counts.pass, NULL);
        add_count(rows, t.counts.fail + t.counts.known, "fail");
        add_count(rows, t.counts.skip, NULL);
        if (t.counts.pass) {
            text_table_add(rows, "%.3g", t.max_ulp);
            text_table_add(rows, "%.1f%%", 100 * t.bound_used);
        } else {
            text_table_skip(rows, 2);
        }
        const test_result *first = own->pdata[0];
        text_table_add(rows, "%s", first->rounds ? first->rounds : "");
        text_table_add(rows, "%s", first_skip_reason(own));
    }
}

void section_accuracy(page *p, const collection *c)
{
    if (c->ops->len)
        page_put(p, "<p class=\"quiet\">An output whose terms cancel can be many ULP off and still right, so verdicts "
                    "rest on each output's own bound. Against length, a point is the worst case of its octave.</p>\n");
    for (size_t o = 0; o < c->ops->len; o++) {
        const char *op = c->ops->pdata[o];
        g_autoptr(text_table) rows =
            text_table_new((const char *const[]){"device", "kernel", ">passed", ">failed", ">skipped", ">max ULP",
                                                 ">bound used", "rounds", "first skip", NULL});
        for (size_t d = 0; d < c->devices->len; d++)
            add_kernels(rows, c->devices->pdata[d], op);
        page_put(p, "<h3 id=\"op-%s\">%s</h3>\n", op, op);
        text_table_html(p->html, rows);
        /* An op that is always correctly rounded has nothing to draw. */
        if (!figure_has_errors(c, op))
            continue;
        page_put(p, "<div class=\"row\">");
        page_figure(p, figure_ulp_histogram(c, op), "ulp", op);
        page_figure(p, figure_error_by_length(c, op), "error", op);
        page_put(p, "</div>\n");
    }
}

static void put_models(page *p, const GPtrArray *results)
{
    g_autoptr(text_table) models = timings_model_table(results);
    if (text_table_rows(models))
        text_table_html(p->html, models);
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        g_autoptr(text_table) profile = timings_profile_table(&r->model);
        if (!text_table_rows(profile))
            continue;
        page_put(p, "<details><summary>Where the time goes in %s of %s</summary>\n", r->case_id, r->model.name);
        text_table_html(p->html, profile);
        page_put(p, "</details>\n");
    }
}

void section_speed(page *p, const collection *c)
{
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        if (!d->timed->len)
            continue;
        g_autofree char *best = timings_ceilings(&d->ceilings);
        page_put(p, "<h3>%s</h3>\n", d->label);
        if (d->ceilings.read_gb_per_s > 0)
            page_put(p, "<p class=\"quiet\">Ceilings: %s.</p>\n", best);
        page_put(p, "<div class=\"row\">");
        page_figure(p, figure_roofline(d), "roofline", d->label);
        page_figure(p, figure_bandwidth(d), "bandwidth", d->label);
        page_put(p, "</div>\n");
        put_models(p, d->timed);
        g_autoptr(text_table) rows = timings_table(d->timed, 0);
        if (text_table_rows(rows))
            text_table_html(p->html, rows);
    }
}
