#include "bench/search.h"

#include <math.h>

#include "report/document.h"

enum { BATCH = 32 };

/* A variant must beat the one in hand by this much, or noise would lead the search. */
static const double GAIN = 0.005;

typedef struct {
    const char *name;
    GArray *choices; /* of int64_t */
} axis;

/* One kernel and its variants. */
typedef struct {
    kernel *start, *best; /* no best until one has passed */
    GArray *axes;
    GQueue waiting;
    size_t next_axis;
    bool begun;
} family;

struct search {
    op_shape shape;
    family *families;
    size_t count, current;
    bool final_made;
    GHashTable *queued; /* the hashes of all variants so far */
    json_t *results;    /* by hash */
};

static void axis_clear(void *a)
{
    g_array_unref(((axis *)a)->choices);
}

static void add_axis(family *f, const search_options *options, const char *name, GArray *choices)
{
    for (const char *const *pinned = options->pinned; pinned && *pinned; pinned++)
        if (g_ascii_strcasecmp(*pinned, name) == 0)
            return;
    if (choices->len > 1)
        g_array_append_vals(f->axes, &(axis){name, g_array_ref(choices)}, 1);
}

static void find_axes(family *f, const search_options *options)
{
    f->axes = g_array_new(false, false, sizeof(axis));
    g_array_set_clear_func(f->axes, axis_clear);
    for (size_t i = 0; i < f->start->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(f->start->tunables, kernel_tunable, i);
        add_axis(f, options, tunable->name, tunable->choices);
    }
    const dev_info *device = options->device;
    if (!(f->start->features & DEV_SUBGROUPS) || f->start->subgroup_size ||
        !(device->features & DEV_SUBGROUP_SIZE_CONTROL))
        return;
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int64_t));
    for (int64_t size = MAX(device->limits.subgroup_min, 1); size <= device->limits.subgroup_max; size *= 2)
        g_array_append_val(sizes, size);
    add_axis(f, options, "subgroup_size", sizes);
}

/* Queues the variants of `from` along `count` axes. */
static void add_variants(search *s, family *f, const kernel *from, const axis *axes, size_t count)
{
    if (!count) {
        if (g_hash_table_add(s->queued, g_strdup(from->hash)))
            g_queue_push_tail(&f->waiting, kernel_copy(from));
        return;
    }
    for (size_t i = 0; i < axes->choices->len; i++) {
        g_autoptr(kernel) variant = kernel_copy(from);
        if (kernel_set(variant, axes->name, g_array_index(axes->choices, int64_t, i), NULL))
            add_variants(s, f, variant, axes + 1, count - 1);
    }
}

search *search_new(const bench_job *start, const search_options *options)
{
    search *s = g_new(search, 1);
    *s = (search){start->shape, g_new0(family, start->kernels->len), start->kernels->len,
                  .queued = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), .results = json_object()};
    for (size_t i = 0; i < s->count; i++) {
        family *f = &s->families[i];
        f->start = kernel_copy(start->kernels->pdata[i]);
        g_hash_table_add(s->queued, g_strdup(f->start->hash));
        find_axes(f, options);
        double variants = 1;
        for (size_t a = 0; a < f->axes->len; a++)
            variants *= g_array_index(f->axes, axis, a).choices->len;
        if (variants <= (double)options->exhaustive)
            add_variants(s, f, f->start, (axis *)f->axes->data, f->axes->len);
    }
    return s;
}

void search_free(search *s)
{
    if (!s)
        return;
    for (family *f = s->families; f < s->families + s->count; f++) {
        g_queue_clear_full(&f->waiting, (GDestroyNotify)kernel_free);
        g_array_unref(f->axes);
        kernel_free(f->best);
        kernel_free(f->start);
    }
    g_free(s->families);
    g_hash_table_unref(s->queued);
    json_decref(s->results);
    g_free(s);
}

static const kernel *in_hand(const family *f)
{
    return f->best ? f->best : f->start;
}

static double seconds_of(const search *s, const kernel *k)
{
    double seconds = k ? document_get_number(json_object_get(s->results, k->hash), "seconds") : NAN;
    return seconds > 0 ? seconds : INFINITY;
}

/* The kernel in hand runs in every job, so that a change in the device's speed between jobs decides nothing. */
static void fill_job(search *s, family *f, bench_job *job)
{
    for (size_t tried = 0; !f->waiting.length && tried < f->axes->len; tried++)
        add_variants(s, f, in_hand(f), &g_array_index(f->axes, axis, f->next_axis++ % f->axes->len), 1);
    if (!f->begun || (f->best && f->waiting.length))
        g_ptr_array_add(job->kernels, kernel_copy(in_hand(f)));
    while (f->waiting.length && job->kernels->len < BATCH)
        g_ptr_array_add(job->kernels, g_queue_pop_head(&f->waiting));
    f->begun = true;
}

static void fill_final(const search *s, bench_job *job)
{
    for (const family *f = s->families; f < s->families + s->count; f++) {
        if (isfinite(seconds_of(s, f->start)))
            g_ptr_array_add(job->kernels, kernel_copy(f->start));
        if (f->best && !g_str_equal(f->best->hash, f->start->hash))
            g_ptr_array_add(job->kernels, kernel_copy(f->best));
    }
    if (job->kernels->len == 1)
        g_ptr_array_set_size(job->kernels, 0);
}

bench_job *search_next(search *s)
{
    g_autoptr(bench_job) job = bench_job_new(&s->shape);
    job->forgiving = true;
    for (; s->current < s->count; s->current++) {
        fill_job(s, &s->families[s->current], job);
        if (job->kernels->len)
            return g_steal_pointer(&job);
    }
    if (!s->final_made)
        fill_final(s, job);
    s->final_made = true;
    return job->kernels->len ? g_steal_pointer(&job) : NULL;
}

static void challenge(const search *s, family *f, const kernel *k, double gain)
{
    if (!isfinite(seconds_of(s, f->best)))
        g_clear_pointer(&f->best, kernel_free);
    if (seconds_of(s, k) >= seconds_of(s, f->best) * (1 - gain))
        return;
    kernel_free(f->best);
    f->best = kernel_copy(k);
}

void search_take(search *s, const bench_job *job, json_t *results)
{
    for (size_t i = 0; i < job->kernels->len; i++) {
        json_t *result = json_array_get(results, i);
        /* These are against the first of one job, which means nothing among all. */
        for (const char *const *key = (const char *const[]){"versus", "ratio", "ratio_low", "ratio_high", NULL}; *key;
             key++)
            json_object_del(result, *key);
        json_object_set(s->results, ((kernel *)job->kernels->pdata[i])->hash, result);
    }
    for (size_t i = 0; !s->final_made && i < job->kernels->len; i++)
        challenge(s, &s->families[s->current], job->kernels->pdata[i], GAIN);
    for (family *f = s->families; s->final_made && f < s->families + s->count; f++)
        challenge(s, f, f->start, 0);
}

static int faster_first(const void *first, const void *second)
{
    double a = document_get_number(*(json_t *const *)first, "seconds");
    double b = document_get_number(*(json_t *const *)second, "seconds");
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

json_t *search_results(const search *s)
{
    for (const family *f = s->families; f < s->families + s->count; f++)
        if (f->best)
            json_object_set_new(json_object_get(s->results, f->best->hash), "winner", json_true());
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (void *at = json_object_iter(s->results); at; at = json_object_iter_next(s->results, at))
        g_ptr_array_add(all, json_object_iter_value(at));
    g_ptr_array_sort(all, faster_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < all->len; i++)
        json_array_append(sorted, all->pdata[i]);
    return sorted;
}

const kernel *search_winner(const search *s, size_t index, double *seconds)
{
    *seconds = seconds_of(s, s->families[index].best);
    return s->families[index].best;
}
