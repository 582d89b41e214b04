/* The page's failures: a card for each kernel that failed on a device. */
#include "report/figures.h"
#include "report/sections.h"

enum { MOST_MAPS = 24, MOST_LISTED = 20 };

static void put_field(page *p, const char *label, const char *text)
{
    if (text && *text)
        page_put(p, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

static void put_command(page *p, const char *label, const char *command)
{
    if (command)
        page_put(p, "<dt>%s</dt><dd><code class=\"command\">%s</code></dd>\n", label, command);
}

static void put_worst(page *p, const result_element *worst)
{
    if (!worst->operand)
        return;
    g_autofree char *text =
        g_strdup_printf("%s[%" G_GUINT64_FORMAT "]: got %.9g, expected %.9g; %.3g ULP off, where the bound is %.3g",
                        worst->operand, worst->index, worst->got, worst->expected, worst->ulp, worst->bound);
    put_field(p, "worst", text);
}

static void put_finding(page *p, const test_result *r)
{
    page_put(p, "<dl><dt>case</dt><dd><code>%s</code></dd>\n", r->case_id);
    put_field(p, r->gate ? gate_names[r->gate] : "cause", r->message);
    put_field(p, "where", r->accuracy.pattern);
    put_worst(p, &r->accuracy.worst);
    put_field(p, "declared", r->rounds);
    put_field(p, "baseline", outcome_names[r->outcome]);
    put_field(p, "flaky", r->flaky ? "a rerun passed" : NULL);
    put_field(p, "fails", r->condition);
    put_command(p, "replay", r->replay);
    if (r->shrunk && g_strcmp0(r->shrunk->replay, r->replay) != 0)
        put_command(p, "smallest", r->shrunk->replay);
    put_field(p, "repro", r->repro);
    page_put(p, "</dl>\n");
}

static void put_others(page *p, const GPtrArray *group, const test_result *shown)
{
    size_t count = group->len - 1, listed = 0;
    if (!count)
        return;
    g_string_append_printf(p->html, "<details><summary>%zu more %s</summary>\n<table>\n", count,
                           count == 1 ? "case" : "cases");
    for (size_t i = 0; i <= count && listed < MOST_LISTED; i++) {
        const test_result *r = group->pdata[i];
        if (r == shown)
            continue;
        page_put(p, "<tr><td>%s</td><td>%s</td><td><code class=\"command\">%s</code></td></tr>\n",
                 status_names[r->status], r->message, r->replay ? r->replay : r->case_id);
        listed++;
    }
    page_put(p, listed < count ? "</table><p class=\"quiet\">The JSON file has the rest.</p></details>\n"
                               : "</table></details>\n");
}

/* The one that was shrunk, or else the first with a map. */
static const test_result *most_telling(const GPtrArray *group)
{
    const test_result *mapped = NULL;
    for (size_t i = 0; i < group->len; i++) {
        const test_result *r = group->pdata[i];
        if (r->shrunk)
            return r;
        if (r->accuracy.map && !mapped)
            mapped = r;
    }
    return mapped ? mapped : group->pdata[0];
}

/* A pattern shows best in the largest output. */
static const test_result *best_mapped(const GPtrArray *group)
{
    const test_result *best = NULL;
    for (size_t i = 0; i < group->len; i++) {
        const test_result *r = group->pdata[i];
        if (r->accuracy.map && (!best || r->accuracy.elements > best->accuracy.elements))
            best = r;
    }
    return best;
}

static void put_card(page *p, const collected_device *d, const GPtrArray *group)
{
    const test_result *r = most_telling(group), *mapped = best_mapped(group);
    bool counts = result_fails_run(r);
    page_put(p,
             "<article class=\"%s\"><h3><span class=\"chip %s\">%s</span> %s, kernel %s <span class=\"quiet\">on "
             "%s</span></h3>\n<div class=\"row\">",
             counts ? "" : "expected", counts ? "fail" : "known", status_names[r->status], r->op, r->kernel, d->label);
    put_finding(p, r);
    g_autofree char *subject = g_strjoin(" ", r->op, r->kernel, d->label, NULL);
    if (mapped && g_hash_table_size(p->figures) < MOST_MAPS)
        page_figure(p, figure_failure_map(mapped), "map", subject);
    page_put(p, "</div>\n");
    put_others(p, group, r);
    page_put(p, "</article>\n");
}

/* Those that fail the run, or else those that a baseline expects. */
static void add_failures(GPtrArray *failures, const GPtrArray *results, bool expected)
{
    for (size_t i = 0; i < results->len; i++) {
        result_counts counts = {0};
        result_count(&counts, results->pdata[i]);
        if (expected ? counts.known : counts.fail)
            g_ptr_array_add(failures, results->pdata[i]);
    }
}

static void put_cards(page *p, const collected_device *d, bool expected)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    add_failures(failures, d->checked, expected);
    add_failures(failures, d->timed, expected);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < failures->len; i++) {
        const test_result *r = failures->pdata[i];
        if (!g_hash_table_add(shown, g_strjoin("\n", r->op, r->kernel, NULL)))
            continue;
        g_autoptr(GPtrArray) group = collection_filter(failures, r->op, r->kernel);
        put_card(p, d, group);
    }
}

void section_failures(page *p, const collection *c)
{
    for (int expected = 0; expected < 2; expected++)
        for (size_t i = 0; i < c->devices->len; i++)
            put_cards(p, c->devices->pdata[i], expected);
}
