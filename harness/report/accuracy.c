/* Figures of how far results are from the oracle's. */
#include <math.h>
#include <string.h>

#include "op/case.h"
#include "op/pick.h"
#include "op/shape.h"
#include "report/figures.h"

enum { WIDTH = 560, HEIGHT = 300, KEY_LINE = 16, OCTAVES = 40, MOST_FAILURES = 60 };

static const char RED[] = "'#c62828'";

/* Those with a declared rounding are off by far more, and so are drawn apart. */
static bool is_drawn(const test_result *r, const char *op, bool rounds)
{
    return g_str_equal(r->op, op) && !r->rounds == !rounds && r->accuracy.detailed;
}

bool figure_has_errors(const collection *c, const char *op)
{
    for (size_t d = 0; d < c->devices->len; d++) {
        g_autoptr(GPtrArray) results = collection_filter(collection_device(c, d)->checked, op, NULL);
        for (size_t i = 0; i < results->len; i++)
            if (((const test_result *)results->pdata[i])->accuracy.max_ulp > 0.5)
                return true;
    }
    return false;
}

static const char *series_title(plot *p, const collected_device *d, bool rounds)
{
    return plot_text(p, "%s%s", d->label, rounds ? ", with declared roundings" : "");
}

static plot *start(const collection *c, const char *op, const char *what)
{
    plot *p = plot_new(WIDTH, HEIGHT + KEY_LINE * (int)MIN(c->devices->len, 12));
    plot_say(p, "set title %s font ',13'\nset key below left", plot_text(p, "%s: %s", op, what));
    return p;
}

plot *figure_ulp_histogram(const collection *c, const char *op)
{
    plot *p = start(c, op, "outputs by their error");
    plot_say(p, "set xlabel 'error in ULP, up to'\nset ylabel 'share of outputs'\nset logscale y\nunset grid");
    plot_say(p, "set xtics ('0.5' 0, '1' 1, '2' 2, '4' 3, '8' 4, '16' 5, '64' 7, '256' 9, '1024' 11, '4096' 13, "
                "'more' 15)");
    /* Gnuplot takes a tic's label as a format too. */
    plot_say(p, "%s", "set ytics ('0.001%%' 1e-5, '0.01%%' 1e-4, '0.1%%' 1e-3, '1%%' 1e-2, '10%%' 0.1, '100%%' 1)");
    plot_say(p, "set grid ytics lt 1 lc rgb '#e8ebee'\nset xrange [-0.6:15.6]\nset yrange [2e-6:1]");

    /* Bars stand side by side, so all are counted before any is placed. */
    g_autofree double(*shares)[ULP_BINS] = g_malloc0_n(2 * (size_t)c->devices->len, sizeof *shares);
    g_autofree double *totals = g_new0(double, 2 * (size_t)c->devices->len);
    size_t bars = 0, placed = 0;
    for (size_t s = 0; s < 2 * (size_t)c->devices->len; s++) {
        const GPtrArray *results = collection_device(c, s / 2)->checked;
        for (size_t i = 0; i < results->len; i++) {
            const test_result *r = results->pdata[i];
            if (!is_drawn(r, op, s % 2))
                continue;
            for (size_t bin = 0; bin < ULP_BINS; bin++) {
                shares[s][bin] += (double)r->accuracy.histogram[bin];
                totals[s] += (double)r->accuracy.histogram[bin];
            }
        }
        bars += totals[s] > 0;
    }
    for (size_t s = 0; s < 2 * (size_t)c->devices->len; s++) {
        if (!(totals[s] > 0))
            continue;
        double width = 0.8 / (double)bars, shift = width * ((double)placed + 0.5) - 0.4;
        placed++;
        plot_series(p, series_title(p, c->devices->pdata[s / 2], s % 2), "with impulses lw %.1f lc rgb %s",
                    MIN(28 * width, 16), plot_colour(s % 2 ? c->devices->len + s / 2 : s / 2));
        for (size_t bin = 0; bin < ULP_BINS; bin++)
            if (shares[s][bin] > 0)
                plot_row(p, "%g %g", (double)bin + shift, MAX(shares[s][bin] / totals[s], 3e-6));
    }
    return p;
}

/* Values of other recipes lie octaves apart, and exact ones have no error at all. */
static bool has_usual_values(const test_result *r, const char *recipe)
{
    g_autofree char *field = g_strdup_printf(":%s:", recipe);
    return strstr(r->case_id, field);
}

static const char *usual_recipe(const char *op)
{
    const op_def *def = op_find(op, NULL);
    return def ? def->recipes[op_usual_recipe(def)].name : "uniform";
}

typedef struct {
    double length[OCTAVES], value[OCTAVES];
} envelope;

static void raise_envelope(envelope *e, double length, double value)
{
    if (!(length >= 1 && length < exp2(OCTAVES) && isfinite(value)))
        return;
    int octave = ilogb(length);
    if (value > e->value[octave]) {
        e->value[octave] = value;
        e->length[octave] = length;
    }
}

static void draw_envelope(plot *p, const envelope *e)
{
    for (int octave = 0; octave < OCTAVES; octave++)
        if (e->value[octave] > 0)
            plot_row(p, "%g %g", e->length[octave], e->value[octave]);
}

static void draw_failures(plot *p, const collection *c, const char *op)
{
    plot_series(p, plot_text(p, "failures, with any values"), "with points pt 2 ps 0.8 lw 1.5 lc rgb %s", RED);
    size_t drawn = 0;
    for (size_t d = 0; d < c->devices->len; d++) {
        g_autoptr(GPtrArray) results = collection_filter(collection_device(c, d)->checked, op, NULL);
        for (size_t i = 0; i < results->len; i++) {
            const test_result *r = results->pdata[i];
            if (r->status == STATUS_PASS || !r->accuracy.length || !(r->accuracy.max_error > 0) ||
                drawn == MOST_FAILURES)
                continue;
            plot_row(p, "%g %g", (double)r->accuracy.length, CLAMP(r->accuracy.max_error, 1e-12, 100));
            drawn++;
        }
    }
}

plot *figure_error_by_length(const collection *c, const char *op)
{
    const char *recipe = usual_recipe(op);
    g_autofree char *what = g_strdup_printf("worst error on %s values", recipe);
    plot *p = start(c, op, what);
    plot_say(p, "set logscale x 4\nset logscale y 10\nset format y '10^{%%L}'\nset format x '%%.0f'");
    plot_say(p, "set xlabel 'length'\nset ylabel 'error over the RMS of the output'");
    envelope bounds[2] = {0};
    for (size_t s = 0; s < 2 * (size_t)c->devices->len; s++) {
        const collected_device *d = c->devices->pdata[s / 2];
        envelope errors = {0};
        for (size_t i = 0; i < d->checked->len; i++) {
            const test_result *r = d->checked->pdata[i];
            if (!is_drawn(r, op, s % 2) || r->status != STATUS_PASS || !has_usual_values(r, recipe))
                continue;
            raise_envelope(&errors, (double)r->accuracy.length, r->accuracy.max_error);
            raise_envelope(&bounds[s % 2], (double)r->accuracy.length, r->accuracy.max_bound);
        }
        plot_series(p, series_title(p, d, s % 2), "with linespoints pt %d ps 0.5 lc rgb %s", plot_mark(s / 2),
                    plot_colour(s % 2 ? c->devices->len + s / 2 : s / 2));
        draw_envelope(p, &errors);
    }
    draw_failures(p, c, op);
    for (int rounds = 0; rounds < 2 && !plot_is_empty(p); rounds++) {
        plot_series(p, plot_text(p, rounds ? "bound, with declared roundings" : "bound"),
                    "with linespoints pt 7 ps 0.2 lw 2 dt %d lc rgb '#24292f'", rounds + 1);
        draw_envelope(p, &bounds[rounds]);
    }
    return p;
}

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

plot *figure_failure_map(const test_result *r)
{
    char **map = r->accuracy.map;
    const char *operand = r->accuracy.worst.operand;
    size_t high = MIN(g_strv_length(map), MAP_ROWS), wide = high ? MIN(strlen(map[0]), MAP_COLS) : 0;
    double rows = (double)high, cols = (double)wide;
    plot *p = plot_new(WIDTH, high > 1 ? 280 : 160);
    if (!wide)
        return p;
    find_size(r, &rows, &cols);
    plot_say(p, "set title %s font ',13'", plot_text(p, "where %s is wrong", operand ? operand : "it"));
    plot_say(p, "set x2label %s font ',10' offset 0,0.3", plot_text(p, "%s", r->case_id));
    plot_say(p, "unset grid\nset border 15\nset xrange [-0.5:%f]\nset yrange [%f:-0.5]", cols - 0.5, rows - 0.5);
    label_ends(p, 'x', cols);
    label_ends(p, 'y', rows);
    plot_say(p, rows > 1 ? "set xlabel 'column'\nset ylabel 'row'" : "set xlabel 'element'\nunset ytics");
    plot_say(p, "set palette defined (0 '#eef1f4', 1 '#f6b9b0', 9 %s)\nset cbrange [0:9]\nunset colorbox", RED);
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
