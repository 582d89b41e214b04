#include "bench/search.h"

#include <math.h>

enum { BATCH = 32 };

/* A variant must beat the best so far by this much, or noise would lead the search. */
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
} kernel_family;

struct search {
    const job_request *request;
    op_shape shape;
    kernel_family *families;
    size_t count, current;
    bool final_made;
    GHashTable *queued; /* the hashes of all variants so far */
    GPtrArray *results; /* the latest of each that has run */
};

static void axis_clear(void *a)
{
    g_array_unref(((axis *)a)->choices);
}

static void add_axis(kernel_family *f, const search_options *options, const char *name, GArray *choices)
{
    for (const char *const *pinned = options->pinned; pinned && *pinned; pinned++)
        if (g_ascii_strcasecmp(*pinned, name) == 0)
            return;
    if (choices->len > 1)
        g_array_append_vals(f->axes, &(axis){.name = name, .choices = g_array_ref(choices)}, 1);
}

static void find_axes(kernel_family *f, const search_options *options)
{
    f->axes = g_array_new(false, false, sizeof(axis));
    g_array_set_clear_func(f->axes, axis_clear);
    for (size_t i = 0; i < f->start->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(f->start->tunables, kernel_tunable, i);
        add_axis(f, options, tunable->name, tunable->choices);
    }
    const dev_info *device = options->request->device;
    if (!(f->start->features & DEV_SUBGROUPS) || f->start->subgroup_size ||
        !(device->features & DEV_SUBGROUP_SIZE_CONTROL))
        return;
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int64_t));
    for (int64_t size = MAX(device->limits.subgroup_min, 1); size <= device->limits.subgroup_max; size *= 2)
        g_array_append_val(sizes, size);
    add_axis(f, options, "subgroup_size", sizes);
}

/* Queues the variants of `from` along `count` axes. */
static void add_variants(search *s, kernel_family *f, const kernel *from, const axis *axes, size_t count)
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

search *search_new(const plan_job *start, const search_options *options)
{
    search *s = g_new(search, 1);
    *s = (search){
        .request = options->request,
        .shape = *timing_job_shape(start),
        .families = g_new0(kernel_family, start->subjects->len),
        .count = start->subjects->len,
        .queued = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .results = result_array_new(),
    };
    for (size_t i = 0; i < s->count; i++) {
        kernel_family *f = &s->families[i];
        f->start = kernel_copy(job_subject(start, i)->kernel);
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
    for (kernel_family *f = s->families; f < s->families + s->count; f++) {
        g_queue_clear_full(&f->waiting, (GDestroyNotify)kernel_free);
        g_array_unref(f->axes);
        kernel_free(f->best);
        kernel_free(f->start);
    }
    g_free(s->families);
    g_hash_table_unref(s->queued);
    g_ptr_array_unref(s->results);
    g_free(s);
}

static const kernel *best_so_far(const kernel_family *f)
{
    return f->best ? f->best : f->start;
}

static test_result **result_slot(const search *s, const kernel *k)
{
    for (guint i = 0; k && i < s->results->len; i++)
        if (g_str_equal(((const test_result *)s->results->pdata[i])->kernel_hash, k->hash))
            return (test_result **)&s->results->pdata[i];
    return NULL;
}

static double time_of(const test_result *r)
{
    return r->timing.seconds.value > 0 ? r->timing.seconds.value : INFINITY;
}

static double seconds_of(const search *s, const kernel *k)
{
    test_result **slot = result_slot(s, k);
    return slot ? time_of(*slot) : INFINITY;
}

/* The best so far runs in every job, so that a change in the device's speed between jobs decides nothing. */
static void fill_job(search *s, kernel_family *f, plan_job *job)
{
    for (size_t tried = 0; !f->waiting.length && tried < f->axes->len; tried++)
        add_variants(s, f, best_so_far(f), &g_array_index(f->axes, axis, f->next_axis++ % f->axes->len), 1);
    if (!f->begun || (f->best && f->waiting.length))
        timing_job_add_kernel(s->request, job, best_so_far(f));
    while (f->waiting.length && job->subjects->len < BATCH) {
        g_autoptr(kernel) variant = g_queue_pop_head(&f->waiting);
        timing_job_add_kernel(s->request, job, variant);
    }
    f->begun = true;
}

static void fill_final(const search *s, plan_job *job)
{
    for (const kernel_family *f = s->families; f < s->families + s->count; f++) {
        if (isfinite(seconds_of(s, f->start)))
            timing_job_add_kernel(s->request, job, f->start);
        if (f->best && !g_str_equal(f->best->hash, f->start->hash))
            timing_job_add_kernel(s->request, job, f->best);
    }
}

plan_job *search_next(search *s)
{
    g_autoptr(plan_job) job = timing_job_new(s->request, &s->shape);
    job->settings.if_rejected = STATUS_SKIP; /* some settings may not compile */
    for (; s->current < s->count; s->current++) {
        fill_job(s, &s->families[s->current], job);
        if (job->subjects->len)
            return g_steal_pointer(&job);
    }
    if (!s->final_made)
        fill_final(s, job);
    s->final_made = true;
    return job->subjects->len > 1 ? g_steal_pointer(&job) : NULL;
}

static void challenge(const search *s, kernel_family *f, const kernel *k, double gain)
{
    if (!isfinite(seconds_of(s, f->best)))
        g_clear_pointer(&f->best, kernel_free);
    if (seconds_of(s, k) >= seconds_of(s, f->best) * (1 - gain))
        return;
    kernel_free(f->best);
    f->best = kernel_copy(k);
}

static void keep_latest(search *s, const kernel *k, test_result *r)
{
    /* A ratio is against the first of one job, which means nothing among all. */
    g_clear_pointer(&r->timing.versus, g_free);
    r->timing.ratio = (interval){0};
    test_result **slot = result_slot(s, k);
    if (slot) {
        result_unref(*slot);
        *slot = result_ref(r);
    } else {
        g_ptr_array_add(s->results, result_ref(r));
    }
}

void search_take(search *s, const plan_job *job, const GPtrArray *results)
{
    for (size_t i = 0; i < job->subjects->len; i++)
        keep_latest(s, job_subject(job, i)->kernel, results->pdata[i]);
    for (size_t i = 0; !s->final_made && i < job->subjects->len; i++)
        challenge(s, &s->families[s->current], job_subject(job, i)->kernel, GAIN);
    for (kernel_family *f = s->families; s->final_made && f < s->families + s->count; f++)
        challenge(s, f, f->start, 0);
}

static int faster_first(const void *first, const void *second)
{
    double a = time_of(*(test_result *const *)first), b = time_of(*(test_result *const *)second);
    return (a > b) - (a < b);
}

GPtrArray *search_results(const search *s)
{
    for (const kernel_family *f = s->families; f < s->families + s->count; f++)
        if (f->best)
            (*result_slot(s, f->best))->timing.winner = true;
    g_ptr_array_sort(s->results, faster_first);
    return g_ptr_array_ref(s->results);
}

const kernel *search_winner(const search *s, size_t index, double *seconds)
{
    *seconds = seconds_of(s, s->families[index].best);
    return s->families[index].best;
}
