#include "report/accuracy.h"

#include <math.h>
#include <string.h>

#include "op/pick.h"
#include "report/text_table.h"

enum { WIDTH = 560, HEIGHT = 300, OCTAVES = 40, MOST_FAILURES = 60 };

/* The largest value in each octave of lengths. */
typedef struct {
    double length[OCTAVES], value[OCTAVES];
} envelope;

/* One device's errors. Results with a declared rounding are off by far more, and so make a series of their own. */
typedef struct {
    const char *label, *suffix, *colour;
    int mark;
    double outputs, histogram[ULP_BINS];
    envelope worst;
} error_series;

typedef struct {
    const char *op, *recipe;
    const GPtrArray *results;
    error_series *series, *end; /* two for each device */
    envelope bounds[2];         /* without declared roundings, and with them */
    bool is_inexact;
} op_errors;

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

static void add_result(op_errors *e, error_series *of_device, const test_result *r)
{
    const result_accuracy *accuracy = &r->accuracy;
    if (r->warned)
        return;
    e->is_inexact |= accuracy->max_ulp > 0.5;
    if (!accuracy->detailed)
        return;
    bool rounds = r->rounds != NULL;
    for (size_t bin = 0; bin < ULP_BINS; bin++) {
        of_device[rounds].histogram[bin] += (double)accuracy->histogram[bin];
        of_device[rounds].outputs += (double)accuracy->histogram[bin];
    }
    /* Values of other recipes lie octaves apart, and exact ones have no error at all. */
    g_autofree char *recipe = g_strdup_printf(":%s:", e->recipe);
    if (r->status != STATUS_PASS || !strstr(r->case_id, recipe))
        return;
    raise_envelope(&of_device[rounds].worst, (double)accuracy->length, accuracy->max_error);
    raise_envelope(&e->bounds[rounds], (double)accuracy->length, accuracy->max_bound);
}

static plot *start_plot(const op_errors *e, const char *what)
{
    return plot_new(WIDTH, HEIGHT, "%s: %s", e->op, what);
}

static plot *figure_ulp_histogram(const op_errors *e)
{
    plot *p = start_plot(e, "outputs by their error");
    plot_say(p, "set xlabel 'error in ULP, up to'\nset ylabel 'share of outputs'\nset logscale y\nunset grid");
    plot_say(p, "set xtics ('0.5' 0, '1' 1, '2' 2, '4' 3, '8' 4, '16' 5, '64' 7, '256' 9, '1024' 11, '4096' 13, "
                "'more' 15)");
    /* Gnuplot takes a tic's label as a format too. */
    plot_say(p, "%s", "set ytics ('0.001%%' 1e-5, '0.01%%' 1e-4, '0.1%%' 1e-3, '1%%' 1e-2, '10%%' 0.1, '100%%' 1)");
    plot_say(p, "set grid ytics lt 1 lc rgb '#e8ebee'\nset xrange [-0.6:15.6]\nset yrange [2e-6:1]");

    /* Bars stand side by side, so all are counted before any is placed. */
    double bars = 0, placed = 0;
    for (const error_series *s = e->series; s < e->end; s++)
        bars += s->outputs > 0;
    for (const error_series *s = e->series; s < e->end; s++) {
        if (s->outputs == 0)
            continue;
        double width = 0.8 / bars, shift = width * (placed + 0.5) - 0.4;
        placed++;
        plot_series(p, plot_text(p, "%s%s", s->label, s->suffix), "with impulses lw %.1f lc rgb %s",
                    MIN(28 * width, 16), s->colour);
        for (size_t bin = 0; bin < ULP_BINS; bin++)
            if (s->histogram[bin] > 0)
                plot_row(p, "%g %g", (double)bin + shift, MAX(s->histogram[bin] / s->outputs, 3e-6));
    }
    return p;
}

static void draw_envelope(plot *p, const envelope *e)
{
    for (int octave = 0; octave < OCTAVES; octave++)
        if (e->value[octave] > 0)
            plot_row(p, "%g %g", e->length[octave], e->value[octave]);
}

static void draw_failures(plot *p, const GPtrArray *results)
{
    plot_series(p, plot_text(p, "failures, with any values"), "with points pt 2 ps 0.8 lw 1.5 lc rgb " PLOT_RED);
    for (size_t i = 0, drawn = 0; i < results->len && drawn < MOST_FAILURES; i++) {
        const test_result *r = results->pdata[i];
        if (r->status == STATUS_PASS || !r->accuracy.length || !(r->accuracy.max_error > 0))
            continue;
        plot_row(p, "%g %g", (double)r->accuracy.length, CLAMP(r->accuracy.max_error, 1e-12, 100));
        drawn++;
    }
}

static plot *figure_error_by_length(const op_errors *e)
{
    g_autofree char *what = g_strdup_printf("worst error on %s values", e->recipe);
    plot *p = start_plot(e, what);
    plot_say(p, "set logscale x 4\nset logscale y 10\nset format y '10^{%%L}'\nset format x '%%.0f'");
    plot_say(p, "set xlabel 'length'\nset ylabel 'error over the RMS of the output'");
    for (const error_series *s = e->series; s < e->end; s++) {
        plot_series(p, plot_text(p, "%s%s", s->label, s->suffix), "with linespoints pt %d ps 0.5 lc rgb %s", s->mark,
                    s->colour);
        draw_envelope(p, &s->worst);
    }
    draw_failures(p, e->results);
    for (int rounds = 0; rounds < 2 && !plot_is_empty(p); rounds++) {
        plot_series(p, plot_text(p, "bound%s", e->series[rounds].suffix),
                    "with linespoints pt 7 ps 0.2 lw 2 dt %d lc rgb '#24292f'", rounds + 1);
        draw_envelope(p, &e->bounds[rounds]);
    }
    return p;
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

static const char *warnings_cell(text_table *t, const GPtrArray *results)
{
    uint32_t edges = 0;
    for (guint i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        edges |= (uint32_t)r->warned << r->edge;
    }
    g_autofree char *names = op_edges_text(edges);
    return names ? text_cell(t, "%s", names) : NULL;
}

static void add_kernel(text_table *t, const collection *c, const char *device, const GPtrArray *results)
{
    enum { FAILED = 4 };
    const test_result *first = results->pdata[0];
    tally sum = collection_tally(results);
    size_t failed = sum.counts.fail + sum.counts.known;
    text_table_add(t, device, first->kernel, g_hash_table_lookup(c->runs, first), text_count_cell(t, sum.counts.pass),
                   text_count_cell(t, failed), text_count_cell(t, sum.counts.skip), errors_bound_used(&sum.errors).text,
                   errors_usual_ulp(&sum.errors).text, errors_max_ulp(&sum.errors).text, first->rounds, first->waives,
                   warnings_cell(t, results), first_skip_reason(results));
    text_table_style(t, FAILED, failed ? "fail" : NULL);
}

static void add_device(op_errors *e, text_table *t, const collection *c, size_t index)
{
    const collected_device *d = collection_device(c, index);
    error_series *series = &e->series[2 * index];
    for (size_t rounds = 0; rounds < 2; rounds++)
        series[rounds] = (error_series){.label = d->label,
                                        .suffix = rounds ? ", with declared roundings" : "",
                                        .colour = plot_colour(rounds * c->devices->len + index),
                                        .mark = plot_mark(index)};
    g_autoptr(GPtrArray) results = collection_of_op(d->checked, e->op);
    g_auto(grouping) kernels = grouping_new();
    for (size_t i = 0; i < results->len; i++) {
        grouping_add(&kernels, collection_kernel_key(c, results->pdata[i]), results->pdata[i]);
        add_result(e, series, results->pdata[i]);
    }
    for (size_t i = 0; i < kernels.groups->len; i++)
        add_kernel(t, c, d->label, ((const group *)kernels.groups->pdata[i])->items);
}

static void put_tile(page *p, const group *op)
{
    result_counts counts = collection_tally(op->items).counts;
    const struct {
        size_t count;
        const char *style, *what;
    } states[] = {{counts.fail, "fail", "failed"},
                  {counts.known, "known", "known to fail"},
                  {counts.pass, "held", "passed"},
                  {counts.skip, "skip", "skipped"}};
    size_t worst = 0;
    while (worst + 1 < G_N_ELEMENTS(states) && !states[worst].count)
        worst++;
    page_put(p, "<details class=\"panel\"><summary class=\"%s\"><b>%s</b>", states[worst].style, op->key);
    g_string_append_printf(p->html, "<small>%zu %s</small></summary>\n", states[worst].count, states[worst].what);
}

static void put_op(page *p, const collection *c, const group *op)
{
    const op_def *known = op_find(op->key, NULL);
    size_t count = 2 * (size_t)c->devices->len;
    g_autofree error_series *series = g_new(error_series, count);
    op_errors e = {.op = op->key, .results = op->items, .series = series, .end = series + count};
    e.recipe = known ? known->recipes[op_usual_recipe(known)].name : "uniform";
    g_autoptr(text_table) t = text_table_new("device", "kernel", "run", ">passed", ">failed", ">skipped", ">bound used",
                                             ">99% ULP", ">max ULP", "rounds", "waives", "warns at", "first skip");
    for (size_t d = 0; d < c->devices->len; d++)
        add_device(&e, t, c, d);
    put_tile(p, op);
    page_put(p, "<div id=\"op-%s\">", e.op);
    text_table_html(p->html, t);
    page_put(p, "<div class=\"row\">");
    /* An op that is always correctly rounded has nothing to draw. */
    if (e.is_inexact) {
        page_figure(p, figure_ulp_histogram(&e), "ulp", e.op);
        page_figure(p, figure_error_by_length(&e), "error", e.op);
    }
    page_put(p, "</div></div></details>\n");
}

void section_accuracy(page *p, const collection *c)
{
    if (!c->ops.groups->len)
        return;
    page_put(p, "<p class=\"quiet\">Open an op for its kernels, their errors, and how much of its bound any output "
                "used.</p>\n<div class=\"tiles\">\n");
    for (size_t o = 0; o < c->ops.groups->len; o++)
        put_op(p, c, c->ops.groups->pdata[o]);
    page_put(p, "</div>\n");
}
