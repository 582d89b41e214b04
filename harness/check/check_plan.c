#include "check/check_plan.h"

#include "base/memory.h"
#include "judge/kernel_subject.h"
#include "judge/trial.h"
#include "op/pick.h"
#include "op/shape.h"

static const test_subject *subject_at(const GArray *subjects, size_t index)
{
    return &g_array_index(subjects, test_subject, index);
}

static void append_job(check_plan *plan, const case_choice *choice, plan_job *job)
{
    const test_subject *s = job_subject(job, 0);
    /* A built-in kernel is valid, so a driver that rejects it is at fault. */
    if (s->kernel && !s->is_users)
        job->settings.if_rejected = STATUS_CRASH;
    job->settings.strict = choice->strict;
    job->number = plan->count;
    plan->count += job_count(job);
    plan_add(plan->jobs, job);
}

/* Whether an earlier job has the same skip in place of all its cases. */
static bool is_refused_already(const check_plan *plan, const plan_job *job)
{
    g_autofree char *key = subject_key(job_subject(job, 0));
    for (guint j = 0; j < plan->jobs->len; j++) {
        const plan_job *earlier = plan->jobs->pdata[j];
        g_autofree char *other =
            g_strcmp0(earlier->refusal, job->refusal) ? NULL : subject_key(job_subject(earlier, 0));
        if (g_strcmp0(key, other) == 0)
            return true;
    }
    return false;
}

/* Two groups may list one case. It stays in both only if they repeat it differently. */
static void drop_listed_already(check_plan *plan, plan_job *job)
{
    g_autofree char *key = subject_key(job_subject(job, 0));
    for (guint i = 0; i < job->steps->len;) {
        const plan_step *step = job_listed_step(job, i);
        g_autofree char *id = op_case_id(&step->c);
        char *test = g_strdup_printf("%s %s %u", key, id, step->repeats);
        if (g_hash_table_add(plan->listed, test))
            i++;
        else
            g_array_remove_index(job->steps, i);
    }
}

static void add_job(check_plan *plan, const case_choice *choice, const check_group *group, test_subject s)
{
    g_autoptr(plan_job) job = job_new();
    job_add_subject(job, s);
    cases_choose(choice, group, job);
    if (choice->suite->groups->len > 1 && !choice->only)
        drop_listed_already(plan, job);
    if (job_count(job) == 0)
        return;
    g_autoptr(GError) refusal = NULL;
    plan_step first;
    if (!subject_fits(&s, NULL, &refusal) || !job_step(job, 0, &first, &refusal)) {
        job->refusal = g_strdup(refusal->message);
        g_array_set_size(job->steps, 0);
        if (is_refused_already(plan, job))
            return;
    }
    if (s.kernel && !job->refusal && choice->sanitize >= (s.is_users ? SANITIZE_USERS : SANITIZE_ALL)) {
        /* Shapes that the user has chosen stay as they are, unless the sanitizer was asked for. */
        bool is_chosen = choice->only || choice->shape || group->listed->len;
        bool may_cut = !is_chosen || choice->sanitize == SANITIZE_ALL;
        sanitized_choose(job, may_cut ? &action_sanitize : &action_sanitize_uncut, choice->only, choice->timeout);
    }
    append_job(plan, choice, g_steal_pointer(&job));
}

static bool is_among(const GArray *subjects, const test_subject *s)
{
    g_autofree char *key = subject_key(s);
    for (guint i = 0; i < subjects->len; i++) {
        g_autofree char *other = subject_key(subject_at(subjects, i));
        if (g_str_equal(key, other))
            return true;
    }
    return false;
}

/* Adds the kernel with overlap=1 too: a built-in one on a GPU, where models take it so, and a user's anywhere. */
static void add_job_and_overlapping(check_plan *plan, const case_choice *choice, const check_group *group,
                                    test_subject s, const GArray *subjects)
{
    add_job(plan, choice, group, s);
    const dev_info *device = &s.device.info;
    if (!s.kernel || s.kernel->overlaps || !kernel_can_overlap(s.kernel) || choice->only ||
        (device->kind == DEV_SOFTWARE && !s.is_users))
        return;
    g_autoptr(kernel) variant = kernel_overlapping(s.kernel);
    test_subject overlapping = subject_of_kernel(variant, device);
    if (kernel_runs_on(variant, device, NULL) && !is_among(subjects, &overlapping))
        add_job(plan, choice, group, overlapping);
}

static void add_each_subgroup_size(check_plan *plan, const case_choice *choice, const check_group *group,
                                   test_subject s)
{
    const dev_info *device = &s.device.info;
    const kernel *k = s.kernel;
    if (!k || !(k->features & DEV_SUBGROUPS) || k->subgroup_size || !(device->features & DEV_SUBGROUP_SIZE_CONTROL))
        return;
    for (uint32_t size = device->limits.subgroup_min; size && size <= device->limits.subgroup_max; size *= 2) {
        g_autoptr(kernel) variant = kernel_copy(k);
        kernel_set(variant, "subgroup_size", size, NULL);
        add_job(plan, choice, group, subject_of_kernel(variant, device));
    }
}

static GHashTable *planned_cases(const check_plan *plan, const test_result *named)
{
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint j = 0; j < plan->jobs->len; j++) {
        const plan_job *job = plan->jobs->pdata[j];
        g_autoptr(test_result) other = subject_result(job_subject(job, 0), NULL);
        plan_step step;
        for (size_t test = 0; result_same_subject(named, other) && test < job_count(job); test++)
            if (job_step(job, test, &step, NULL))
                g_hash_table_add(ids, op_case_id(&step.c));
    }
    return ids;
}

/* Another seed, suite or release may have drawn the cases that a baseline names. */
static void add_baseline_job(check_plan *plan, const case_choice *choice, test_subject s, GHashTable *seen)
{
    if (!g_hash_table_add(seen, subject_key(&s)))
        return;
    g_autoptr(test_result) named = subject_result(&s, NULL);
    g_autoptr(GPtrArray) ids = check_baseline_cases(choice->baseline, named);
    if (ids->len == 0)
        return;
    g_autoptr(GHashTable) planned = planned_cases(plan, named);
    g_autoptr(plan_job) job = job_new();
    job_add_subject(job, s);
    op_case c;
    for (guint i = 0; i < ids->len; i++)
        if (!g_hash_table_contains(planned, ids->pdata[i]) && op_case_parse(&c, ids->pdata[i], NULL))
            job_add_step(job, &action_judge, &c, 0);
    if (job_count(job) > 0)
        append_job(plan, choice, g_steal_pointer(&job));
}

/* Adds the jobs of the device that subjects[first] is on, and returns where the next device's subjects start. */
static size_t add_device(check_plan *plan, const case_choice *choice, const GArray *subjects, size_t first)
{
    size_t end = first;
    while (end < subjects->len &&
           g_str_equal(subject_at(subjects, end)->device.info.id, subject_at(subjects, first)->device.info.id))
        end++;
    const GArray *groups = choice->suite->groups;
    guint first_job = plan->jobs->len;
    for (guint g = 0; g < (choice->only ? MIN(groups->len, 1) : groups->len); g++) {
        const check_group *group = &g_array_index(groups, check_group, g);
        for (size_t i = first; i < end; i++) {
            if (group->each_subgroup_size)
                add_each_subgroup_size(plan, choice, group, *subject_at(subjects, i));
            else
                add_job_and_overlapping(plan, choice, group, *subject_at(subjects, i), subjects);
        }
    }
    if (!choice->baseline || choice->only || choice->shape)
        return end;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* A suite's variants of a kernel have jobs, and a kernel that it leaves out has none. */
    for (guint j = first_job, jobs = plan->jobs->len; j < jobs; j++)
        add_baseline_job(plan, choice, *job_subject(plan->jobs->pdata[j], 0), seen);
    for (size_t i = first; i < end; i++)
        add_baseline_job(plan, choice, *subject_at(subjects, i), seen);
    return end;
}

/* A pinned shape must have a meaning for the op, and fit this machine. */
static bool op_takes_shape(const op_def *op, const char *text, GError **error)
{
    op_shape pinned = {.op = op}, whole;
    if (!op_shape_read(&pinned, text, error))
        return false;
    const op_picker picker = {.contract = &(op_contract){.op = op, .named = pinned.given, .named_types = UINT32_MAX},
                              .pinned = &pinned};
    if (op_pick_shape(&picker, &(rng){0}, &whole))
        return memory_suffices(trial_footprint(&whole), "this shape", error);
    for (int v = 0; v < (int)op_count_variables(op); v++)
        if (!(pinned.given >> v & 1) && !op_is_optional(op, v))
            op_shape_set(&pinned, v, op->variables[v].low);
    return op_shape_finish(&pinned, error);
}

static bool has_op(const GArray *subjects, const op_def *op)
{
    for (guint i = 0; i < subjects->len; i++)
        if (subject_at(subjects, i)->contract->op == op)
            return true;
    return false;
}

/* The first op that has the shape's variables decides. */
static bool some_op_takes_shape(const GArray *subjects, const char *text, GError **error)
{
    const op_def *last = NULL;
    size_t candidates = 0;
    for (const op_def *const *op = op_all(); *op; op++) {
        if (!has_op(subjects, *op))
            continue;
        if (op_shape_read(&(op_shape){.op = *op}, text, NULL))
            return op_takes_shape(*op, text, error);
        candidates++;
        last = *op;
    }
    if (candidates == 1)
        return op_takes_shape(last, text, error);
    return fail(error, ERROR_INPUT, "no op takes the shape %s (see `assay list OP`)", text);
}

static void name_plan(check_plan *plan)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint j = 0; j < plan->jobs->len; j++) {
        const plan_job *job = plan->jobs->pdata[j];
        const test_subject *s = job_subject(job, 0);
        const dev_info *device = &s->device.info;
        size_t count = job_count(job);
        g_string_append_printf(text, "%s %s %zu %u %s %s %s", s->contract->op->name, s->hash ? s->hash : s->name, count,
                               job->random.repeats, device->id, device->driver, device->driver_version);
        g_string_append(text, device->restriction);
        /* A job's first and last cases stand for its seed, its shapes and its budget. */
        plan_step step;
        for (size_t test = 0; test < count; test += MAX(count - 1, 1))
            if (job_step(job, test, &step, NULL)) {
                g_autofree char *id = op_case_id(&step.c);
                g_string_append(text, id);
            }
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_strlcpy(plan->id, digest, sizeof plan->id);
}

check_plan *check_plan_new(const GArray *subjects, const case_choice *choice, GError **error)
{
    if (choice->shape && subjects->len && !some_op_takes_shape(subjects, choice->shape, error))
        return NULL;
    check_plan *plan = g_new0(check_plan, 1);
    plan->jobs = plan_new();
    plan->listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t first = 0; first < subjects->len;)
        first = add_device(plan, choice, subjects, first);
    g_clear_pointer(&plan->listed, g_hash_table_unref);
    name_plan(plan);
    return plan;
}

void check_plan_free(check_plan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->jobs);
    g_free(plan);
}
