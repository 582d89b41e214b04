/* The page's failures: a card for each kernel that failed on a device. */
#include "report/figures.h"
#include "report/sections.h"

enum { MOST_MAPS = 24, MOST_LISTED = 20 };

static bool is_failure(const json_t *result)
{
    document_summary count = {0};
    document_count(&count, result);
    return count.fail || count.known;
}

static void put_field(page *p, const char *label, const char *text)
{
    if (*text)
        page_put(p, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

static void put_command(page *p, const char *label, const char *command)
{
    if (*command)
        page_put(p, "<dt>%s</dt><dd><code class=\"command\">%s</code></dd>\n", label, command);
}

static void put_worst(page *p, const json_t *worst)
{
    g_autofree char *text = g_strdup_printf("%s[%.0f]: got %.9g, expected %.9g; %.3g ULP off, where the bound is %.3g",
                                            document_get_text(worst, "operand"), document_get_number(worst, "index"),
                                            document_get_number(worst, "got"), document_get_number(worst, "expected"),
                                            document_get_number(worst, "ulp"), document_get_number(worst, "bound"));
    put_field(p, "worst", worst ? text : "");
}

static void put_finding(page *p, const json_t *result)
{
    const json_t *shrunk = json_object_get(result, "shrunk");
    const char *gate = document_get_text(result, "gate");
    page_put(p, "<dl><dt>case</dt><dd><code>%s</code></dd>\n", document_get_text(result, "case"));
    put_field(p, *gate ? gate : "cause", document_get_text(result, "message"));
    put_field(p, "where", document_get_text(result, "pattern"));
    put_worst(p, json_object_get(result, "worst"));
    put_field(p, "declared", document_get_text(result, "rounds"));
    put_field(p, "baseline", document_get_text(result, "outcome"));
    put_field(p, "flaky", json_is_true(json_object_get(result, "flaky")) ? "a rerun passed" : "");
    put_field(p, "fails", document_get_text(result, "condition"));
    put_command(p, "replay", document_get_text(result, "replay"));
    if (!g_str_equal(document_get_text(shrunk, "replay"), document_get_text(result, "replay")))
        put_command(p, "smallest", document_get_text(shrunk, "replay"));
    put_field(p, "repro", document_get_text(result, "repro"));
    page_put(p, "</dl>\n");
}

static void put_others(page *p, const json_t *group, const json_t *shown)
{
    size_t count = json_array_size(group) - 1, listed = 0;
    if (!count)
        return;
    g_string_append_printf(p->html, "<details><summary>%zu more %s</summary>\n<table>\n", count,
                           count == 1 ? "case" : "cases");
    for (size_t i = 0; i <= count && listed < MOST_LISTED; i++) {
        const json_t *result = json_array_get(group, i);
        if (result == shown)
            continue;
        page_put(p, "<tr><td>%s</td><td>%s</td><td><code class=\"command\">%s</code></td></tr>\n",
                 document_get_text(result, "status"), document_get_text(result, "message"),
                 document_get_text(result, json_object_get(result, "replay") ? "replay" : "case"));
        listed++;
    }
    page_put(p, listed < count ? "</table><p class=\"quiet\">The JSON file has the rest.</p></details>\n"
                               : "</table></details>\n");
}

/* The one that was shrunk, or else the first with a map. */
static const json_t *most_telling(const json_t *group)
{
    for (const char *const *key = (const char *const[]){"shrunk", "map", NULL}; *key; key++)
        for (size_t i = 0; i < json_array_size(group); i++)
            if (json_object_get(json_array_get(group, i), *key))
                return json_array_get(group, i);
    return json_array_get(group, 0);
}

/* A pattern shows best in the largest output. */
static const json_t *best_mapped(const json_t *group)
{
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(group); i++) {
        const json_t *result = json_array_get(group, i);
        if (json_object_get(result, "map") &&
            !(document_get_number(result, "elements") <= document_get_number(best, "elements")))
            best = result;
    }
    return best;
}

static void put_card(page *p, const collected_device *d, const json_t *group)
{
    const json_t *result = most_telling(group);
    const char *op = document_get_text(result, "op"), *name = document_get_text(result, "kernel");
    bool counts = document_fails_run(result);
    page_put(p,
             "<article class=\"%s\"><h3><span class=\"chip %s\">%s</span> %s, kernel %s <span class=\"quiet\">on "
             "%s</span></h3>\n<div class=\"row\">",
             counts ? "" : "expected", counts ? "fail" : "known", document_get_text(result, "status"), op, name,
             d->label);
    put_finding(p, result);
    g_autofree char *subject = g_strjoin(" ", op, name, d->label, NULL);
    if (g_hash_table_size(p->figures) < MOST_MAPS)
        page_figure(p, figure_failure_map(best_mapped(group)), "map", subject);
    page_put(p, "</div>\n");
    put_others(p, group, result);
    page_put(p, "</article>\n");
}

static void group_failures(const json_t *results, bool counting, json_t *groups)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        if (!is_failure(result) || document_fails_run(result) != counting)
            continue;
        g_autofree char *key =
            g_strjoin("\n", document_get_text(result, "op"), document_get_text(result, "kernel"), NULL);
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append(json_object_get(groups, key), result);
    }
}

void section_failures(page *p, const collection *c)
{
    for (int expected = 0; expected < 2; expected++)
        for (size_t i = 0; i < c->devices->len; i++) {
            const collected_device *d = c->devices->pdata[i];
            g_autoptr(json_t) groups = json_object();
            group_failures(d->checked, !expected, groups);
            group_failures(d->timed, !expected, groups);
            for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
                put_card(p, d, json_object_iter_value(at));
        }
}
