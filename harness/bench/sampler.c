#include "bench/sampler.h"

#include <math.h>
#include <time.h>

/* The fewest rounds: for any figure, for a 95% interval, and to call a median stable. */
enum { ROUNDS_FOR_FIGURE = 3, ROUNDS_FOR_INTERVAL = 6, ROUNDS_FOR_STABLE = 10 };

static const double STABLE = 0.005;
static const double DEVICE_CLOCK_AIM = 2e-3, HOST_CLOCK_AIM = 20e-3;
static const double WARM_UP = 0.02;
/* A GPU that idles through a few seconds of checking or compiling drops its clocks, and raises them only after most of
 * a second of work. */
static const double GPU_STAYS_AWAKE = 2.5, GPU_WAKE_UP = 1;
static const double SLOW_RUN = 0.25;

struct rotation {
    size_t copies, next;
    double traffic, moved;
    dev_list *flush;
    double used_at[]; /* by copy: `moved` when its last use began */
};

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double bench_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static void rotation_use(rotation *r, size_t first, size_t runs)
{
    for (size_t i = first; i < first + runs; i++) {
        r->used_at[i % r->copies] = r->moved;
        r->moved += r->traffic;
    }
    r->next = (first + runs) % r->copies;
}

rotation *rotation_new(size_t copies, double traffic, dev_list *flush)
{
    rotation *r = g_malloc(sizeof *r + copies * sizeof *r->used_at);
    *r = (rotation){.copies = copies, .traffic = traffic, .flush = flush};
    rotation_use(r, 0, copies); /* as they were filled */
    return r;
}

void rotation_free(rotation *r)
{
    g_free(r);
}

bool rotation_needs_flush(const rotation *r)
{
    return (double)r->copies * r->traffic < COLD_BYTES;
}

static bool rotation_cool(rotation *r, size_t first, size_t runs, GError **error)
{
    bool cold = true;
    for (size_t i = 0; i < MIN(runs, r->copies); i++)
        cold &= r->moved + (double)i * r->traffic - r->used_at[(first + i) % r->copies] >= COLD_BYTES;
    if (cold || !r->flush)
        return true;
    r->moved += COLD_BYTES;
    return dev_list_run(r->flush, NULL, error);
}

static dev_list *record(const series *s, size_t first, size_t runs, GError **error)
{
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    for (size_t i = first; i < first + runs; i++)
        if (!s->plan(s->context, s->rotation ? i % s->rotation->copies : 0, commands, error))
            return NULL;
    return dev_list_new(s->device, (dev_command *)commands->data, commands->len, false, error);
}

static bool has_clock(const series *s)
{
    return dev_describe(s->device)->features & DEV_TIMESTAMPS;
}

/* Of one run. */
typedef struct {
    double seconds, cpu_seconds;
} sample;

static bool run(const series *s, dev_list *list, size_t first, size_t runs, sample *each, GError **error)
{
    double start = bench_now(), cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID), seconds = 0;
    if (!dev_list_run(list, has_clock(s) ? &seconds : NULL, error))
        return false;
    if (!has_clock(s))
        seconds = bench_now() - start;
    if (s->rotation)
        rotation_use(s->rotation, first, runs);
    *each = (sample){seconds / (double)runs, (read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / (double)runs};
    return true;
}

static bool probe(series *s, size_t runs, GError **error)
{
    size_t first = s->rotation ? s->rotation->next : 0;
    g_autoptr(dev_list) list = record(s, first, runs, error);
    sample each = {0};
    bool ok = list && run(s, list, first, runs, &each, error);
    s->estimate = each.seconds;
    return ok;
}

static size_t runs_for(double aim, double estimate)
{
    return (size_t)CLAMP(round(aim / MAX(estimate, 1e-9)), 1, SAMPLE_MAX_RUNS);
}

bool series_prepare(series *s, GError **error)
{
    double aim = s->aim ? s->aim : has_clock(s) ? DEVICE_CLOCK_AIM : HOST_CLOCK_AIM;
    /* The first run may compile, and a lone short one is mostly the clock's cost. */
    if (!probe(s, 1, error) || (s->estimate < SLOW_RUN && !probe(s, 1, error)) ||
        (s->estimate < aim / 8 && !probe(s, runs_for(aim / 8, s->estimate), error)))
        return false;
    s->runs = runs_for(aim, s->estimate);
    size_t windows = 1;
    if (s->rotation) {
        size_t copies = s->rotation->copies, laps = rotation_needs_flush(s->rotation) ? 1 : MAX(s->runs / copies, 1);
        windows = MAX(copies / s->runs, 1);
        s->runs = laps * copies / windows;
    }
    s->lists = g_ptr_array_new_with_free_func((GDestroyNotify)dev_list_free);
    g_ptr_array_set_size(s->lists, (int)windows);
    s->samples = g_array_new(false, false, sizeof(double));
    s->cpu_samples = g_array_new(false, false, sizeof(double));
    return true;
}

void series_clear(series *s)
{
    g_clear_pointer(&s->lists, g_ptr_array_unref);
    g_clear_pointer(&s->samples, g_array_unref);
    g_clear_pointer(&s->cpu_samples, g_array_unref);
}

/* Takes the first window that starts at or after the copy whose turn it is. */
static bool take_sample(series *s, sample *each, GError **error)
{
    size_t windows = s->lists->len, window = 0, first = 0, runs = s->runs;
    if (windows > 1) {
        size_t copies = s->rotation->copies;
        window = (s->rotation->next * windows + copies - 1) / copies % windows;
        first = window * copies / windows;
        runs = (window + 1) * copies / windows - first;
    }
    if (!s->lists->pdata[window] && !(s->lists->pdata[window] = record(s, first, runs, error)))
        return false;
    return (!s->rotation || rotation_cool(s->rotation, first, runs, error)) &&
           run(s, s->lists->pdata[window], first, runs, each, error);
}

/* Every other round goes backwards, so that no series always follows the same one. */
static bool take_round(series *all, size_t count, bool keep, GError **error)
{
    bool backwards = all->samples->len % 2;
    for (size_t i = 0; i < count; i++) {
        series *s = &all[backwards ? count - 1 - i : i];
        sample each = {0};
        if (!take_sample(s, &each, error))
            return false;
        if (!keep)
            continue;
        if (each.seconds <= 0)
            return fail(error, ERROR_UNSUPPORTED, "the clock of %s stood still", dev_describe(s->device)->id);
        g_array_append_val(s->samples, each.seconds);
        g_array_append_val(s->cpu_samples, each.cpu_seconds);
    }
    return true;
}

static bool warm_up(series *all, size_t count, double seconds, GError **error)
{
    double one_round = 0;
    for (size_t i = 0; i < count; i++)
        one_round += all[i].estimate;
    for (double start = bench_now(); one_round < WARM_UP && bench_now() - start < MIN(WARM_UP, seconds);)
        if (!take_round(all, count, false, error))
            return false;
    return true;
}

static bool wake_up(series *all, size_t count, GError **error)
{
    static const dev_device *awake;
    static double since;
    if (!count || dev_describe(all->device)->kind == DEV_SOFTWARE ||
        (awake == all->device && bench_now() - since < GPU_STAYS_AWAKE))
        return true;
    for (double start = bench_now(); bench_now() - start < GPU_WAKE_UP;)
        if (!take_round(all, count, false, error))
            return false;
    awake = all->device;
    since = bench_now();
    return true;
}

static bool all_stable(const series *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        stats s = series_stats(&all[i]);
        if (!all[i].follows && (stats_uncertainty(&s) > STABLE || fabs(s.drift) > 2 * STABLE))
            return false;
    }
    return true;
}

bool series_sample(series *all, size_t count, double seconds, GError **error)
{
    if (!wake_up(all, count, error) || !warm_up(all, count, seconds, error))
        return false;
    double start = bench_now();
    for (size_t rounds = 1, next_look = ROUNDS_FOR_STABLE;; rounds++) {
        if (!take_round(all, count, true, error))
            return false;
        double spent = (bench_now() - start) / seconds;
        if ((spent >= 1 && rounds >= ROUNDS_FOR_INTERVAL) || (spent >= 4 && rounds >= ROUNDS_FOR_FIGURE))
            return true;
        if (spent < 0.2 || rounds < next_look)
            continue;
        if (all_stable(all, count))
            return true;
        next_look = rounds + rounds / 4;
    }
}

stats series_stats(const series *s)
{
    return stats_of((double *)s->samples->data, s->samples->len);
}

stats series_ratio(const series *a, const series *b)
{
    return stats_of_ratios((double *)a->samples->data, (double *)b->samples->data, a->samples->len);
}
