#include "report/failures.h"

#include <math.h>
#include <string.h>

#include "op/case.h"
#include "op/shape.h"
#include "report/verdicts.h"

enum { MOST_MAPS = 24, MOST_LISTED = 20 };

/* The output's true size, if this release knows the case; else the map's own. */
static void find_size(const test_result *r, double *rows, double *cols)
{
    op_case c;
    const char *name = r->accuracy.worst.operand;
    int operand = name && op_case_parse(&c, r->case_id, NULL) ? op_find_operand(c.shape.op, name, NULL) : -1;
    if (operand < 0)
        return;
    op_extent extent = op_shape_extent(&c.shape, operand);
    *rows = MAX((double)extent.rows, *rows);
    *cols = MAX((double)extent.cols, *cols);
}

static void label_ends(plot *p, char axis, double size)
{
    plot_say(p, "set %ctics (0, %.0f, %.0f, %.0f, %.0f) format '%%.0f'", axis, floor(size / 4), floor(size / 2),
             floor(3 * size / 4), size - 1);
}

static plot *figure_failure_map(const test_result *r)
{
    char **map = r->accuracy.map;
    const char *operand = r->accuracy.worst.operand;
    size_t high = MIN(g_strv_length(map), MAP_ROWS), wide = high ? MIN(strlen(map[0]), MAP_COLS) : 0;
    double rows = (double)high, cols = (double)wide;
    plot *p = plot_new(560, high > 1 ? 280 : 160, "where %s is wrong", operand ? operand : "it");
    if (!wide)
        return p;
    find_size(r, &rows, &cols);
    plot_say(p, "set x2label %s font ',10' offset 0,0.3", plot_text(p, "%s", r->case_id));
    plot_say(p, "unset grid\nset border 15\nset xrange [-0.5:%f]\nset yrange [%f:-0.5]", cols - 0.5, rows - 0.5);
    label_ends(p, 'x', cols);
    label_ends(p, 'y', rows);
    plot_say(p, rows > 1 ? "set xlabel 'column'\nset ylabel 'row'" : "set xlabel 'element'\nunset ytics");
    plot_say(p, "set palette defined (0 '#eef1f4', 1 '#f6b9b0', 9 %s)\nset cbrange [0:9]\nunset colorbox", PLOT_RED);
    /* An image needs two pixels each way, so each cell gets four. */
    plot_series(p, NULL, "matrix using (($1 + 0.5) * %g - 0.5):(($2 + 0.5) * %g - 0.5):3 with image",
                cols / 2 / (double)wide, rows / 2 / (double)high);
    for (size_t y = 0; y < 2 * high; y++) {
        const char *digits = map[y / 2];
        g_autoptr(GString) row = g_string_new(NULL);
        for (size_t x = 0, length = strlen(digits); x < 2 * wide; x++)
            g_string_append_printf(row, "%c ", x / 2 < length && g_ascii_isdigit(digits[x / 2]) ? digits[x / 2] : '0');
        plot_row(p, "%s", row->str);
    }
    return p;
}

static void put_fact(GString *html, const char *label, const char *text)
{
    if (text && g_str_equal(label, "replay"))
        markup_append(html, "<dt>%s</dt><dd><code class=\"command\">%s</code></dd>\n", label, text);
    else if (text && *text)
        markup_append(html, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

static void put_others(page *p, const GPtrArray *failures, const test_result *shown)
{
    size_t count = failures->len - 1, listed = 0;
    if (!count)
        return;
    g_string_append_printf(p->html, "<details><summary>%zu more %s</summary>\n<table>\n", count,
                           count == 1 ? "case" : "cases");
    for (size_t i = 0; i <= count && listed < MOST_LISTED; i++) {
        const test_result *r = failures->pdata[i];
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
static int how_telling(const test_result *r)
{
    return r->shrunk ? 2 : r->accuracy.map != NULL;
}

static void put_card(page *p, const collected_device *d, const GPtrArray *failures)
{
    const test_result *r = failures->pdata[0], *mapped = NULL;
    for (size_t i = 0; i < failures->len; i++) {
        const test_result *other = failures->pdata[i];
        if (how_telling(other) > how_telling(r))
            r = other;
        /* A pattern shows best in the largest output. */
        if (other->accuracy.map && (!mapped || other->accuracy.elements > mapped->accuracy.elements))
            mapped = other;
    }
    bool counts = result_fails_run(r);
    page_put(p,
             "<article class=\"%s\"><h3><span class=\"chip %s\">%s</span> %s, kernel %s <span class=\"quiet\">on "
             "%s</span></h3>\n<div class=\"row\">",
             counts ? "" : "expected", counts ? "fail" : "known", status_names[r->status], r->op, r->kernel, d->label);
    page_put(p, "<dl><dt>case</dt><dd><code>%s</code></dd>\n", r->case_id);
    verdicts_explain(p->html, r, put_fact);
    page_put(p, "</dl>\n");
    g_autofree char *subject = g_strjoin(" ", r->op, r->kernel, d->label, NULL);
    if (mapped && g_hash_table_size(p->figures) < MOST_MAPS)
        page_figure(p, figure_failure_map(mapped), "map", subject);
    page_put(p, "</div>\n");
    put_others(p, failures, r);
    page_put(p, "</article>\n");
}

/* Those that fail the run, or else those that a baseline expects. */
static void add_failures(grouping *kernels, const GPtrArray *results, bool expected)
{
    for (size_t i = 0; i < results->len; i++) {
        result_counts counts = {0};
        result_count(&counts, results->pdata[i]);
        if (expected ? counts.known : counts.fail)
            grouping_add(kernels, collection_kernel_key(results->pdata[i]), results->pdata[i]);
    }
}

void section_failures(page *p, const collection *c)
{
    for (int expected = 0; expected < 2; expected++)
        for (size_t i = 0; i < c->devices->len; i++) {
            const collected_device *d = c->devices->pdata[i];
            g_auto(grouping) kernels = grouping_new();
            add_failures(&kernels, d->checked, expected);
            add_failures(&kernels, d->timed, expected);
            for (size_t k = 0; k < kernels.groups->len; k++)
                put_card(p, d, ((const group *)kernels.groups->pdata[k])->items);
        }
}
