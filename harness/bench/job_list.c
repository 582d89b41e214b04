#include "bench/job_list.h"

#include <string.h>

#include "bench/measure.h"
#include "bench/sweep.h"
#include "judge/kernel_subject.h"
#include "judge/subject_shape.h"
#include "op/shape.h"

static const char *const core_ops[] = {"gemv_q4_0", "softmax", "rope", "moe_combine", "attention", NULL};

/* Past this op_shape_work(), a default shape would take a software device many seconds. */
static const double SOFTWARE_WORK = 4e8;

static void add_once(GPtrArray *ops, const op_def *op)
{
    if (!g_ptr_array_find(ops, op, NULL))
        g_ptr_array_add(ops, (void *)op);
}

/* A manifest says which op it is for. A built-in name may be that of many, and then means the core ops. */
static bool add_ops_of_kernel(GPtrArray *ops, const char *spec, GError **error)
{
    g_autoptr(GPtrArray) found = kernel_find(spec, NULL, error);
    if (!found)
        return false;
    bool has_core_op = false;
    for (size_t i = 0; i < found->len; i++)
        has_core_op |= g_strv_contains(core_ops, ((kernel *)found->pdata[i])->contract.op->name);
    for (size_t i = 0; i < found->len; i++) {
        const op_def *op = ((kernel *)found->pdata[i])->contract.op;
        if (!has_core_op || g_strv_contains(core_ops, op->name))
            add_once(ops, op);
    }
    return true;
}

static GPtrArray *choose_ops(const bench_options *options, GError **error)
{
    g_autoptr(GPtrArray) ops = op_find_all(options->ops, error);
    if (!ops)
        return NULL;
    for (guint i = 0; options->subjects && i < options->subjects->len; i++)
        add_once(ops, g_array_index(options->subjects, test_subject, i).contract->op);
    /* Beside a manifest, a built-in name means a kernel for the same op. */
    for (int builtin = 0; builtin < 2 && !ops->len; builtin++)
        for (char **spec = options->kernels; spec && *spec; spec++)
            if ((builtin || strstr(*spec, ".ini")) && !add_ops_of_kernel(ops, *spec, error))
                return NULL;
    for (const char *const *name = core_ops; !options->ops && !options->kernels && !options->subjects && *name; name++)
        add_once(ops, op_find(*name, NULL));
    return g_steal_pointer(&ops);
}

plan_job *timing_job_new(const job_request *request, const op_shape *shape)
{
    plan_job *job = job_new();
    op_case c = {.shape = *shape, .recipe = op_usual_recipe(shape->op), .seed = request->options.seed};
    job_add_step(job, &action_time, &c, 0);
    job->settings = (task_settings){.seconds = request->options.time, .cold_only = request->cold_only};
    return job;
}

void timing_job_add_kernel(const job_request *request, plan_job *job, const kernel *k)
{
    job_add_subject(job, subject_of_kernel(k, request->device));
}

/* With its stored settings, if it has any. */
static const kernel *tuned(const job_request *request, const plan_job *job, const kernel *k)
{
    const kernel *variant = request->tuning ? tuning_variant(request->tuning, timing_job_shape(job), k) : NULL;
    return variant ? variant : k;
}

static void add_builtins(const job_request *request, plan_job *job)
{
    const op_shape *shape = timing_job_shape(job);
    g_autoptr(GPtrArray) candidates = kernel_candidates(request->device, shape);
    const kernel *best = request->tuning && !request->all_kernels ? tuning_best(request->tuning, shape, NULL) : NULL;
    if (best)
        timing_job_add_kernel(request, job, best);
    for (size_t i = 0; i < candidates->len && (request->all_kernels || !job->subjects->len); i++)
        timing_job_add_kernel(request, job, tuned(request, job, candidates->pdata[i]));

    /* If none takes the shape, each says why. */
    const GPtrArray *builtins = kernel_builtins(shape->op);
    for (size_t i = 0; !candidates->len && i < builtins->len; i++)
        if (kernel_speaks(builtins->pdata[i], request->device->api))
            timing_job_add_kernel(request, job, builtins->pdata[i]);
}

/* GRAPH.A and GRAPH.B share a graph's shapes between them, so one need not say why it leaves a shape to the other. */
static bool leaves_to_sibling(const GArray *subjects, const test_subject *s, const op_shape *shape)
{
    size_t stem = strcspn(s->name, ".");
    for (guint i = 0; !op_contract_accepts(s->contract, shape, NULL) && i < subjects->len; i++) {
        const test_subject *other = &g_array_index(subjects, test_subject, i);
        bool is_sibling = strcspn(other->name, ".") == stem && strncmp(other->name, s->name, stem) == 0;
        if (is_sibling && other->contract->op == shape->op && op_contract_accepts(other->contract, shape, NULL))
            return true;
    }
    return false;
}

static void add_given(const GArray *subjects, plan_job *job)
{
    const op_shape *shape = timing_job_shape(job);
    for (guint i = 0; i < subjects->len; i++) {
        const test_subject *s = &g_array_index(subjects, test_subject, i);
        if (s->contract->op == shape->op && !leaves_to_sibling(subjects, s, shape))
            job_add_subject(job, *s);
    }
}

bool timing_job_add_subjects(const job_request *request, plan_job *job, GError **error)
{
    const bench_options *options = &request->options;
    const op_def *op = timing_job_shape(job)->op;
    for (char **spec = options->kernels; spec && *spec; spec++) {
        g_autoptr(GPtrArray) found = kernel_find(*spec, NULL, error);
        if (!found)
            return false;
        for (size_t i = 0; i < found->len; i++) {
            const kernel *k = found->pdata[i];
            if (k->contract.op == op && kernel_speaks(k, request->device->api))
                timing_job_add_kernel(request, job, strchr(*spec, '=') ? k : tuned(request, job, k));
        }
    }
    if (options->subjects)
        add_given(options->subjects, job);
    if (!options->kernels && !options->subjects)
        add_builtins(request, job);
    return true;
}

static bool add_job(const job_request *request, const op_shape *shape, test_plan *plan, GError **error)
{
    g_autoptr(plan_job) job = timing_job_new(request, shape);
    if (!timing_job_add_subjects(request, job, error))
        return false;
    bool is_software_driver = !request->options.subjects && request->device->kind == DEV_SOFTWARE;
    if (!request->options.shapes && is_software_driver && op_shape_work(shape) > SOFTWARE_WORK)
        job->refusal = g_strdup("slow on a software device; --shape times it all the same");
    if (job->subjects->len)
        plan_add(plan, g_steal_pointer(&job));
    return true;
}

static bool add_default_shapes(const job_request *request, const op_def *op, test_plan *plan, GError **error)
{
    if (!op->bench || !*op->bench)
        return fail(error, ERROR_INPUT, "%s has no default shape to time: give --shape", op->name);
    for (const char *const *text = op->bench; *text; text++) {
        op_shape shape;
        if (!op_shape_make(&shape, op, error, "%s", *text) || !add_job(request, &shape, plan, error))
            return false;
    }
    return true;
}

/* Moves the variables that were not given until each subject that was named takes the shape, where that can be done. */
static bool suit_subjects(const job_request *request, uint64_t given, op_shape *shape, GError **error)
{
    const op_contract any = {.op = shape->op, .named = given};
    op_shape valid = *shape;
    if (op_bend_shape(&any, given, &(rng){0}, &valid))
        *shape = valid;
    if (!op_shape_finish(shape, error))
        return false;
    if (!request->options.kernels && !request->options.subjects)
        return true;
    g_autoptr(plan_job) job = timing_job_new(request, shape);
    if (!timing_job_add_subjects(request, job, error))
        return false;
    for (size_t i = 0; i < job->subjects->len; i++)
        subject_nearest_shape(job_subject(job, i), given, shape);
    return true;
}

/* Optional variables stay plain unless a subject needs otherwise, so that a shape means what it means to `check`. */
static bool complete_shape(const job_request *request, op_shape *shape, GError **error)
{
    const op_def *op = shape->op;
    uint64_t given = shape->given;
    op_shape usual = {.op = op};
    if (op->bench && *op->bench && !op_shape_read(&usual, *op->bench, error))
        return false;
    for (int v = 0; v < (int)op_count_variables(op); v++)
        if ((usual.given & ~shape->given) >> v & 1 && !op_is_optional(op, v))
            op_shape_set(shape, v, usual.value[v]);
    return suit_subjects(request, given, shape, error);
}

static bool add_shape(const job_request *request, const GPtrArray *ops, const char *text, test_plan *plan,
                      GError **error)
{
    g_autoptr(GError) first_refusal = NULL;
    size_t takers = 0;
    for (size_t i = 0; i < ops->len; i++) {
        op_shape shape = {.op = ops->pdata[i]};
        if (!op_shape_read(&shape, text, first_refusal ? NULL : &first_refusal))
            continue;
        takers++;
        if (!complete_shape(request, &shape, error) || !add_job(request, &shape, plan, error))
            return false;
    }
    if (!takers)
        g_propagate_error(error, g_steal_pointer(&first_refusal));
    return takers;
}

static bool uses_kernel(const test_plan *plan, const GPtrArray *meant)
{
    for (guint index = 0; index < plan->len; index++) {
        const plan_job *job = plan->pdata[index];
        for (size_t i = 0; i < meant->len; i++)
            for (size_t j = 0; j < job->subjects->len; j++)
                if (tuning_same_family(meant->pdata[i], job_subject(job, j)->kernel))
                    return true;
    }
    return false;
}

/* A kernel that was asked for must not drop out unseen. */
static bool all_kernels_used(const job_request *request, const test_plan *plan, GError **error)
{
    for (char **spec = request->options.kernels; spec && *spec; spec++) {
        g_autoptr(GPtrArray) meant = kernel_find(*spec, NULL, error);
        if (!meant)
            return false;
        if (uses_kernel(plan, meant))
            continue;
        for (size_t i = 0; i < meant->len; i++) {
            const kernel *k = meant->pdata[i];
            if (kernel_speaks(k, request->device->api))
                return fail(error, ERROR_INPUT, "%s is a kernel for %s, which --op and --shape leave out", *spec,
                            k->contract.op->name);
        }
        return fail(error, ERROR_UNSUPPORTED, "%s is in a language that %s does not take: choose another --device",
                    *spec, request->device->id);
    }
    return true;
}

bool job_list_fill(const job_request *request, test_plan *plan, GError **error)
{
    g_autoptr(GPtrArray) ops = choose_ops(&request->options, error);
    if (!ops)
        return false;
    for (size_t i = 0; !request->options.shapes && i < ops->len; i++)
        if (!add_default_shapes(request, ops->pdata[i], plan, error))
            return false;
    for (char **sweep = request->options.shapes; sweep && *sweep; sweep++) {
        g_auto(GStrv) texts = sweep_expand(*sweep, error);
        if (!texts)
            return false;
        for (char **text = texts; *text; text++)
            if (!add_shape(request, ops, *text, plan, error))
                return false;
    }
    if (!all_kernels_used(request, plan, error))
        return false;
    return plan->len || fail(error, ERROR_UNSUPPORTED, "there is no kernel to time on %s", request->device->id);
}
