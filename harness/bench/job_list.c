#include "bench/job_list.h"

#include <string.h>

#include "bench/sweep.h"
#include "op/pick.h"
#include "op/shape.h"

static const char *const core_ops[] = {"gemv_q4_0", "softmax", "rope", "moe_combine", "attention", NULL};

/* Past this op_shape_work(), a default shape would take a software device many seconds. */
static const double SOFTWARE_WORK = 4e8;

static void add_once(GPtrArray *ops, const op_def *op)
{
    if (!g_ptr_array_find(ops, op, NULL))
        g_ptr_array_add(ops, (void *)op);
}

/* A manifest says which op it is for. A built-in name may be that of many. */
static bool add_ops_of_kernel(GPtrArray *ops, const char *spec, GError **error)
{
    g_autoptr(GPtrArray) found = kernel_find(spec, NULL, error);
    for (int any = 0, added = 0; found && any < 2 && !added; any++)
        for (size_t i = 0; i < found->len; i++) {
            const op_def *op = ((kernel *)found->pdata[i])->contract.op;
            if (any || g_strv_contains(core_ops, op->name)) {
                add_once(ops, op);
                added++;
            }
        }
    return found;
}

static GPtrArray *choose_ops(const agenda *a, GError **error)
{
    g_autoptr(GPtrArray) ops = op_find_all(a->ops, error);
    if (!ops)
        return NULL;
    /* Beside a manifest, a built-in name means a kernel for the same op. */
    for (int builtin = 0; builtin < 2 && !ops->len; builtin++)
        for (char **spec = a->kernels; spec && *spec; spec++)
            if ((builtin || strstr(*spec, ".ini")) && !add_ops_of_kernel(ops, *spec, error))
                return NULL;
    for (const char *const *name = core_ops; !a->ops && !a->kernels && *name; name++)
        add_once(ops, op_find(*name, NULL));
    return g_steal_pointer(&ops);
}

static void add_kernel(const agenda *a, bench_job *job, const kernel *k, bool as_given)
{
    const kernel *tuned = as_given || !a->tuning ? NULL : tuning_variant(a->tuning, &job->shape, k);
    g_ptr_array_add(job->kernels, kernel_copy(tuned ? tuned : k));
}

static bool add_named(const agenda *a, bench_job *job, GError **error)
{
    for (char **spec = a->kernels; *spec; spec++) {
        g_autoptr(GPtrArray) found = kernel_find(*spec, NULL, error);
        if (!found)
            return false;
        for (size_t i = 0; i < found->len; i++) {
            const kernel *k = found->pdata[i];
            if (k->contract.op == job->shape.op && kernel_speaks(k, a->device->api))
                add_kernel(a, job, k, strchr(*spec, '='));
        }
    }
    return true;
}

static void add_builtins(const agenda *a, bench_job *job)
{
    g_autoptr(GPtrArray) candidates = kernel_candidates(a->device, &job->shape);
    const kernel *best = a->tuning && !a->all_kernels ? tuning_best(a->tuning, &job->shape, NULL) : NULL;
    if (best)
        add_kernel(a, job, best, true);
    for (size_t i = 0; i < candidates->len && (a->all_kernels || !job->kernels->len); i++)
        add_kernel(a, job, candidates->pdata[i], false);

    /* If none takes the shape, each says why. */
    const GPtrArray *builtins = kernel_builtins(job->shape.op);
    for (size_t i = 0; !candidates->len && i < builtins->len; i++)
        if (kernel_speaks(builtins->pdata[i], a->device->api))
            add_kernel(a, job, builtins->pdata[i], true);
}

bench_job *agenda_job(const agenda *a, const op_shape *shape, GError **error)
{
    g_autoptr(bench_job) job = bench_job_new(shape);
    if (!a->kernels)
        add_builtins(a, job);
    else if (!add_named(a, job, error))
        return NULL;
    return job->kernels->len ? g_steal_pointer(&job) : NULL;
}

static bool add_job(const agenda *a, const op_shape *shape, GQueue *jobs, GError **error)
{
    GError *cause = NULL;
    bench_job *job = agenda_job(a, shape, &cause);
    if (cause)
        g_propagate_error(error, cause);
    if (!job)
        return !cause;
    if (!a->shapes && a->device->kind == DEV_SOFTWARE && op_shape_work(shape) > SOFTWARE_WORK)
        job->skip = g_strdup("slow on a software device; --shape times it all the same");
    g_queue_push_tail(jobs, job);
    return true;
}

static bool add_default_shapes(const agenda *a, const op_def *op, GQueue *jobs, GError **error)
{
    if (!op->bench || !*op->bench)
        return fail(error, ERROR_INPUT, "%s has no default shape to time: give --shape", op->name);
    for (const char *const *text = op->bench; *text; text++) {
        op_shape shape;
        if (!op_shape_make(&shape, op, error, "%s", *text) || !add_job(a, &shape, jobs, error))
            return false;
    }
    return true;
}

/* Optional variables stay plain, so that a shape means here what it means to `check`. */
static bool complete_shape(op_shape *shape, GError **error)
{
    const op_def *op = shape->op;
    op_shape usual = {op};
    if (op->bench && *op->bench && !op_shape_read(&usual, *op->bench, error))
        return false;
    for (int v = 0; v < (int)op_count_variables(op); v++)
        if ((usual.given & ~shape->given) >> v & 1 && !op_is_optional(op, v))
            op_shape_set(shape, v, usual.value[v]);
    return op_shape_finish(shape, error);
}

static bool add_shape(const agenda *a, const GPtrArray *ops, const char *text, GQueue *jobs, GError **error)
{
    g_autoptr(GError) first_refusal = NULL;
    size_t takers = 0;
    for (size_t i = 0; i < ops->len; i++) {
        op_shape shape = {ops->pdata[i]};
        if (!op_shape_read(&shape, text, first_refusal ? NULL : &first_refusal))
            continue;
        takers++;
        if (!complete_shape(&shape, error) || !add_job(a, &shape, jobs, error))
            return false;
    }
    if (!takers)
        g_propagate_error(error, g_steal_pointer(&first_refusal));
    return takers;
}

static bool uses_kernel(const GQueue *jobs, const GPtrArray *meant)
{
    for (const GList *link = jobs->head; link; link = link->next) {
        const bench_job *job = link->data;
        for (size_t i = 0; i < meant->len; i++)
            for (size_t j = 0; j < job->kernels->len; j++)
                if (tuning_same_family(meant->pdata[i], job->kernels->pdata[j]))
                    return true;
    }
    return false;
}

/* A kernel that was asked for must not drop out unseen. */
static bool all_kernels_used(const agenda *a, const GQueue *jobs, GError **error)
{
    for (char **spec = a->kernels; spec && *spec; spec++) {
        g_autoptr(GPtrArray) meant = kernel_find(*spec, NULL, error);
        if (!meant)
            return false;
        if (uses_kernel(jobs, meant))
            continue;
        for (size_t i = 0; i < meant->len; i++) {
            const kernel *k = meant->pdata[i];
            if (kernel_speaks(k, a->device->api))
                return fail(error, ERROR_INPUT, "%s is a kernel for %s, which --op and --shape leave out", *spec,
                            k->contract.op->name);
        }
        return fail(error, ERROR_UNSUPPORTED, "%s is in a language that %s does not take: choose another --device",
                    *spec, a->device->id);
    }
    return true;
}

bool agenda_fill(const agenda *a, GQueue *jobs, GError **error)
{
    g_autoptr(GPtrArray) ops = choose_ops(a, error);
    if (!ops)
        return false;
    for (size_t i = 0; !a->shapes && i < ops->len; i++)
        if (!add_default_shapes(a, ops->pdata[i], jobs, error))
            return false;
    for (char **sweep = a->shapes; sweep && *sweep; sweep++) {
        g_auto(GStrv) texts = sweep_expand(*sweep, error);
        if (!texts)
            return false;
        for (char **text = texts; *text; text++)
            if (!add_shape(a, ops, *text, jobs, error))
                return false;
    }
    return all_kernels_used(a, jobs, error) &&
           (jobs->length || fail(error, ERROR_UNSUPPORTED, "there is no kernel to time on %s", a->device->id));
}
