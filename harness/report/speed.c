#include "report/speed.h"

#include <math.h>

#include "report/timings.h"

enum { WIDTH = 560, HEIGHT = 340, KEY_LINE = 9 };

#define CEILING_STYLE "with lines lw 2 lc rgb '#24292f'"

typedef struct {
    double x, y;
} point;

typedef struct {
    double left, right, low, high;
} frame;

static int fewer_bytes_first(const void *first, const void *second)
{
    uint64_t a = (*(test_result *const *)first)->timing.bytes, b = (*(test_result *const *)second)->timing.bytes;
    return (a > b) - (a < b);
}

static point on_roofline(const result_timing *t)
{
    return (point){.x = (double)t->flops / (double)t->bytes, .y = t->gflop_per_s};
}

static point by_bandwidth(const result_timing *t)
{
    return (point){.x = (double)t->bytes, .y = t->gb_per_s};
}

/* A colour for each op, and a mark for each of its kernels. *f becomes the frame around the points. */
static plot *draw_points(const collected_device *d, const char *title, point (*place)(const result_timing *t),
                         const char *style, frame *f)
{
    g_auto(grouping) kernels = grouping_new(), ops = grouping_new();
    for (size_t i = 0; i < d->timed->len; i++) {
        const test_result *r = d->timed->pdata[i];
        point at = place(&r->timing);
        if (at.x > 1e-20 && at.x < 1e20 && at.y > 1e-20 && at.y < 1e20 && !r->model.name)
            grouping_add(&kernels, collection_kernel_key(r), r);
    }
    plot *p = plot_new(WIDTH, HEIGHT + KEY_LINE * (int)kernels.groups->len, "%s of %s", title, d->label);
    plot_say(p, "set key below left maxcols 2\nset format y '%%g'");
    *f = (frame){.left = INFINITY, .low = INFINITY};
    for (size_t k = 0; k < kernels.groups->len; k++) {
        GPtrArray *results = ((group *)kernels.groups->pdata[k])->items;
        const test_result *first = results->pdata[0];
        const group *op = grouping_add(&ops, g_strdup(first->op), first);
        plot_series(p, plot_text(p, "%s %s", first->op, first->kernel), "with %s pt %d ps 0.7 lc rgb %s", style,
                    plot_mark(op->items->len - 1 + op->index / 7 * 5), plot_colour(op->index));
        g_ptr_array_sort(results, fewer_bytes_first);
        for (size_t i = 0; i < results->len; i++) {
            point at = place(&((const test_result *)results->pdata[i])->timing);
            plot_row(p, "%g %g", at.x, at.y);
            *f = (frame){.left = MIN(f->left, at.x),
                         .right = MAX(f->right, at.x),
                         .low = MIN(f->low, at.y),
                         .high = MAX(f->high, at.y)};
        }
    }
    return p;
}

/* The read ceiling up to where it meets one of arithmetic, and then that. */
static void draw_roof(plot *p, const frame *f, double read, double flops, const char *name)
{
    plot_series(p, NULL, CEILING_STYLE);
    plot_row(p, "%g %g\n%g %g\n%g %g", f->left, f->left * read, flops / read, flops, f->right, flops);
    plot_say(p, "set label %s at %g,%g right offset 0,0.6 font ',11'",
             plot_text(p, "%s, %s GFLOP/s", name, timings_figure(flops).text), f->right, flops);
}

static plot *figure_roofline(const collected_device *device)
{
    frame f;
    plot *p = draw_points(device, "Roofline", on_roofline, "points", &f);
    double read = device->ceilings.read_gb_per_s;
    double flops = device->ceilings.f32_gflop_per_s, ridge = flops / read;
    double matrix = device->ceilings.matrix_gflop_per_s, top = fmax(flops, matrix);
    if (plot_is_empty(p))
        return p;
    f = (frame){.left = fmin(f.left, ridge) / 2,
                .right = fmax(f.right, top / read) * 4,
                .low = f.low / 2,
                .high = fmax(f.high, top) * 3};
    plot_say(p, "set logscale xy\nset format x '%%g'\nset xlabel 'flops for each byte'\nset ylabel 'GFLOP/s, cold'");
    plot_say(p, "set xrange [%g:%g]\nset yrange [%g:%g]", f.left, f.right, fmin(f.low, f.left * read), f.high);
    if (!(ridge > 0))
        return p;
    draw_roof(p, &f, read, flops, "f32 multiply-adds");
    if (matrix > 0)
        draw_roof(p, &f, read, matrix, "f16 matrices");
    double middle = sqrt(f.left * ridge);
    plot_say(p, "set label %s at %g,%g right offset -0.5,0.5 font ',11'",
             plot_text(p, "read, %s GB/s", timings_figure(read).text), middle, middle * read);
    return p;
}

static plot *figure_bandwidth(const collected_device *device)
{
    frame f;
    plot *p = draw_points(device, "Bandwidth", by_bandwidth, "linespoints", &f);
    double read = device->ceilings.read_gb_per_s;
    double dispatch = device->ceilings.dispatch_seconds;
    if (plot_is_empty(p))
        return p;
    f = (frame){.left = f.left / 2, .right = f.right * 2, .high = fmax(f.high, read) * 1.12};
    int base = f.right / f.left > 100 ? 4 : 2;
    if (f.right / f.left > 1e4)
        base = 16;
    plot_say(p, "set logscale x %d\nset format x '%%.0b %%BB'\nset xlabel 'bytes moved'\nset ylabel 'GB/s, cold'",
             base);
    plot_say(p, "set xrange [%g:%g]\nset yrange [0:%g]", f.left, f.right, f.high);
    if (!(read > 0))
        return p;
    plot_series(p, NULL, CEILING_STYLE);
    plot_row(p, "%g %g\n%g %g", f.left, read, f.right, read);
    plot_say(p, "set label %s at %g,%g offset 0.5,0.6 font ',11'",
             plot_text(p, "read ceiling, %s GB/s", timings_figure(read).text), f.left, read);
    plot_series(p, plot_text(p, "the ceiling with a dispatch"), "with lines dt 2 lc rgb '#24292f'");
    for (int step = 0; dispatch > 0 && step <= 24; step++) {
        double bytes = f.left * pow(f.right / f.left, step / 24.0);
        plot_row(p, "%g %g", bytes, bytes / (bytes / read + 1e9 * dispatch));
    }
    return p;
}

static void put_models(page *p, const GPtrArray *results)
{
    g_autoptr(text_table) models = timings_model_table(results);
    text_table_html(p->html, models);
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        g_autoptr(text_table) profile = timings_profile_table(&r->model);
        if (text_table_is_empty(profile))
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
        text_table_html(p->html, rows);
    }
}
