/* The page's matrix, and its sections on speed and accuracy. */
#include "report/sections.h"

#include "report/figures.h"
#include "report/timings.h"

static void put_cell(page *p, const collected_device *d, const char *op)
{
    g_autoptr(json_t) results = collection_filter(d->checked, "op", op);
    tally t = tally_of(results);
    size_t ran = t.count.pass + t.count.fail + t.count.known;
    if (t.count.fail)
        g_string_append_printf(p->html,
                               "<td class=\"fail\"><a class=\"fail\" href=\"#failures\"><b>%zu of %zu failed</b></a>",
                               t.count.fail, ran);
    else if (t.count.known)
        g_string_append_printf(p->html, "<td class=\"known\">%zu of %zu known to fail", t.count.known, ran);
    else if (ran)
        g_string_append_printf(p->html, "<td class=\"pass\"><small>%.0f%%</small>%zu passed", 100 * t.bound_used, ran);
    else
        g_string_append(p->html, t.count.skip ? "<td class=\"skip\">" : "<td>");
    if (t.count.skip)
        g_string_append_printf(p->html, "%s%zu skipped", ran ? ", " : "", t.count.skip);
    page_put(p, "</td>");
}

static bool was_checked(const collection *c, size_t device)
{
    return json_array_size(((collected_device *)c->devices->pdata[device])->checked);
}

void section_matrix(page *p, const collection *c)
{
    if (!c->ops->len)
        return;
    page_put(p, "<p class=\"quiet\">The cases of all of an op's kernels. The percentage is the most of its error bound "
                "that any output used.</p>\n<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th>");
    for (size_t d = 0; d < c->devices->len; d++)
        if (was_checked(c, d))
            page_put(p, "<th>%s</th>", ((collected_device *)c->devices->pdata[d])->label);
    for (size_t o = 0; o < c->ops->len; o++) {
        page_put(p, "</tr>\n<tr><th><a href=\"#op-%s\">%s</a></th>", c->ops->pdata[o], c->ops->pdata[o]);
        for (size_t d = 0; d < c->devices->len; d++)
            if (was_checked(c, d))
                put_cell(p, c->devices->pdata[d], c->ops->pdata[o]);
    }
    page_put(p, "</tr>\n</table></div>\n");
}

static const char *first_skip_reason(const json_t *results)
{
    g_autoptr(json_t) skipped = collection_filter(results, "status", "skip");
    return document_get_text(json_array_get(skipped, 0), "message");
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
    g_autoptr(json_t) results = collection_filter(d->checked, "op", op);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *name = document_get_text(json_array_get(results, i), "kernel");
        if (!g_hash_table_add(seen, (void *)name))
            continue;
        g_autoptr(json_t) own = collection_filter(results, "kernel", name);
        tally t = tally_of(own);
        text_table_add(rows, "%s", d->label);
        text_table_add(rows, "%s", name);
        add_count(rows, t.count.pass, NULL);
        add_count(rows, t.count.fail + t.count.known, "fail");
        add_count(rows, t.count.skip, NULL);
        if (t.count.pass) {
            text_table_add(rows, "%.3g", t.max_ulp);
            text_table_add(rows, "%.1f%%", 100 * t.bound_used);
        } else {
            text_table_skip(rows, 2);
        }
        text_table_add(rows, "%s", document_get_text(json_array_get(own, 0), "rounds"));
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

static void put_models(page *p, const json_t *results)
{
    g_autoptr(text_table) models = timings_model_table(results);
    if (text_table_rows(models))
        text_table_html(p->html, models);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        g_autoptr(text_table) profile = timings_profile_table(result);
        if (!text_table_rows(profile))
            continue;
        page_put(p, "<details><summary>Where the time goes in %s of %s</summary>\n", document_get_text(result, "case"),
                 document_get_text(result, "model"));
        text_table_html(p->html, profile);
        page_put(p, "</details>\n");
    }
}

void section_speed(page *p, const collection *c)
{
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        if (!json_array_size(d->timed))
            continue;
        g_autofree char *ceilings = timings_ceilings(d->ceilings);
        page_put(p, "<h3>%s</h3>\n", d->label);
        if (json_object_size(d->ceilings))
            page_put(p, "<p class=\"quiet\">Ceilings: %s.</p>\n", ceilings);
        page_put(p, "<div class=\"row\">");
        page_figure(p, figure_roofline(d), "roofline", d->label);
        page_figure(p, figure_bandwidth(d), "bandwidth", d->label);
        page_put(p, "</div>\n");
        put_models(p, d->timed);
        g_autoptr(text_table) rows = timings_table(d->timed);
        if (text_table_rows(rows))
            text_table_html(p->html, rows);
    }
}
