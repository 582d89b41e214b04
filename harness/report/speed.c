/* Figures of how near kernels come to a device's ceilings. */
#include <math.h>

#include "report/figures.h"
#include "report/timings.h"

enum { WIDTH = 560, HEIGHT = 340, KEY_LINE = 9 };

typedef struct {
    double x, y;
    const char *op, *kernel;
} point;

typedef struct {
    double left, right, low, high;
} frame;

static int left_to_right(const void *a, const void *b)
{
    double first = ((const point *)a)->x, second = ((const point *)b)->x;
    return (first > second) - (first < second);
}

static bool same_series(const point *a, const point *b)
{
    return g_str_equal(a->op, b->op) && g_str_equal(a->kernel, b->kernel);
}

static point on_roofline(const result_timing *t)
{
    return (point){.x = (double)t->flops / (double)t->bytes, .y = t->gflop_per_s};
}

static point by_bandwidth(const result_timing *t)
{
    return (point){.x = (double)t->bytes, .y = t->gb_per_s};
}

static GArray *gather(const collected_device *d, point (*place)(const result_timing *t), frame *f)
{
    GArray *points = g_array_new(false, false, sizeof(point));
    *f = (frame){.left = INFINITY, .low = INFINITY};
    for (size_t i = 0; i < d->timed->len; i++) {
        const test_result *r = d->timed->pdata[i];
        point at = place(&r->timing);
        at.op = r->op;
        at.kernel = r->kernel;
        if (!(at.x > 1e-20 && at.x < 1e20 && at.y > 1e-20 && at.y < 1e20) || r->model.name)
            continue;
        g_array_append_val(points, at);
        *f = (frame){.left = MIN(f->left, at.x),
                     .right = MAX(f->right, at.x),
                     .low = MIN(f->low, at.y),
                     .high = MAX(f->high, at.y)};
    }
    return points;
}

/* The first point of each kernel, in the results' order. */
static GArray *find_series(const GArray *points)
{
    GArray *firsts = g_array_new(false, false, sizeof(point));
    for (size_t i = 0; i < points->len; i++) {
        size_t s = 0;
        while (s < firsts->len && !same_series(&g_array_index(firsts, point, s), &g_array_index(points, point, i)))
            s++;
        if (s == firsts->len)
            g_array_append_val(firsts, g_array_index(points, point, i));
    }
    return firsts;
}

/* A colour for each op, and a mark for each of its kernels. */
static plot *draw_points(GArray *points, const char *style)
{
    g_autoptr(GArray) firsts = find_series(points);
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    plot *p = plot_new(WIDTH, HEIGHT + KEY_LINE * (int)firsts->len);
    plot_say(p, "set key below left maxcols 2\nset format y '%%g'");
    g_array_sort(points, left_to_right);
    for (size_t s = 0; s < firsts->len; s++) {
        const point *first = &g_array_index(firsts, point, s);
        guint op = ops->len, earlier = 0;
        if (!g_ptr_array_find_with_equal_func(ops, first->op, g_str_equal, &op)) {
            op = ops->len;
            g_ptr_array_add(ops, (void *)first->op);
        }
        for (size_t other = 0; other < s; other++)
            earlier += g_str_equal(g_array_index(firsts, point, other).op, first->op);
        plot_series(p, plot_text(p, "%s %s", first->op, first->kernel), "with %s pt %d ps 0.7 lc rgb %s", style,
                    plot_mark(earlier + op / 7 * 5), plot_colour(op));
        for (const point *at = (point *)points->data; at < (point *)points->data + points->len; at++)
            if (same_series(at, first))
                plot_row(p, "%g %g", at->x, at->y);
    }
    return p;
}

static void start_ceiling(plot *p)
{
    plot_series(p, NULL, "with lines lw 2 lc rgb '#24292f'");
}

plot *figure_roofline(const collected_device *device)
{
    frame f;
    g_autoptr(GArray) points = gather(device, on_roofline, &f);
    plot *p = draw_points(points, "points");
    double read = device->ceilings.read_gb_per_s;
    double flops = device->ceilings.f32_gflop_per_s, ridge = flops / read;
    if (!points->len)
        return p;
    f = (frame){.left = fmin(f.left, ridge) / 2,
                .right = fmax(f.right, ridge) * 4,
                .low = f.low / 2,
                .high = fmax(f.high, flops) * 3};
    plot_say(p, "set title %s font ',13'", plot_text(p, "Roofline of %s", device->label));
    plot_say(p, "set logscale xy\nset format x '%%g'\nset xlabel 'flops for each byte'\nset ylabel 'GFLOP/s, cold'");
    plot_say(p, "set xrange [%g:%g]\nset yrange [%g:%g]", f.left, f.right, fmin(f.low, f.left * read), f.high);
    if (!(ridge > 0))
        return p;
    start_ceiling(p);
    plot_row(p, "%g %g\n%g %g\n%g %g", f.left, f.left * read, ridge, flops, f.right, flops);
    plot_say(p, "set label %s at %g,%g right offset 0,0.6 font ',11'",
             plot_text(p, "f32 multiply-adds, %s GFLOP/s", timings_figure(flops).text), f.right, flops);
    double middle = sqrt(f.left * ridge);
    plot_say(p, "set label %s at %g,%g right offset -0.5,0.5 font ',11'",
             plot_text(p, "read, %s GB/s", timings_figure(read).text), middle, middle * read);
    return p;
}

plot *figure_bandwidth(const collected_device *device)
{
    frame f;
    g_autoptr(GArray) points = gather(device, by_bandwidth, &f);
    plot *p = draw_points(points, "linespoints");
    double read = device->ceilings.read_gb_per_s;
    double dispatch = device->ceilings.dispatch_seconds;
    if (!points->len)
        return p;
    f = (frame){.left = f.left / 2, .right = f.right * 2, .high = fmax(f.high, read) * 1.12};
    plot_say(p, "set title %s font ',13'", plot_text(p, "Bandwidth of %s", device->label));
    plot_say(p, "set logscale x %d\nset format x '%%.0b %%BB'\nset xlabel 'bytes moved'\nset ylabel 'GB/s, cold'",
             f.right / f.left > 1e4   ? 16
             : f.right / f.left > 100 ? 4
                                      : 2);
    plot_say(p, "set xrange [%g:%g]\nset yrange [0:%g]", f.left, f.right, f.high);
    if (!(read > 0))
        return p;
    start_ceiling(p);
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
