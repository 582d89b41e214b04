#include "bench/measure.h"

#include "bench/ceiling.h"
#include "bench/cold_operands.h"
#include "bench/figures.h"
#include "bench/periodic_case.h"

/* Of the cold samples' time. */
static const double HOT_SHARE = 0.25;

/* What a worker keeps. */
typedef struct {
    ceiling_meter *meter; /* of a device that assay drives */
    workload *host_flush; /* of any other */
    char *case_id;        /* of the rest */
    periodic_case *operands;
    cold_operands *cold;
    GHashTable *verdicts; /* by subject's key, so that a search checks no variant twice */
} bench_device;

/* A subject that has passed. */
typedef struct {
    test_result *result;
    workload *work;
} timed_subject;

static void leave_case(bench_device *b)
{
    g_clear_pointer(&b->cold, cold_operands_free);
    g_clear_pointer(&b->operands, periodic_case_free);
    g_clear_pointer(&b->case_id, g_free);
    g_hash_table_remove_all(b->verdicts);
}

static void bench_device_free(void *data)
{
    bench_device *b = data;
    leave_case(b);
    g_hash_table_unref(b->verdicts);
    ceiling_meter_free(b->meter);
    workload_free(b->host_flush);
    g_free(b);
}

static bench_device *bench_device_of(action_state *state)
{
    if (!state->data) {
        bench_device *b = g_new0(bench_device, 1);
        b->verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        *state = (action_state){.data = b, .free = bench_device_free};
    }
    return state->data;
}

static bool need_meter(bench_device *b, const test_subject *s, GError **error)
{
    if (!b->meter)
        b->meter = ceiling_meter_new(s->type->device(s->context), error);
    return b->meter != NULL;
}

static workload *flush_for(bench_device *b, const test_subject *s, GError **error)
{
    if (s->type->device)
        return need_meter(b, s, error) ? ceiling_meter_flush(b->meter) : NULL;
    if (!b->host_flush)
        b->host_flush = cold_host_flush_new(error);
    return b->host_flush;
}

static bool measure_ceilings(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    bench_device *b = bench_device_of(state);
    test_result *r = subject_result(task->subjects, &task->step.c);
    g_ptr_array_add(results, r);
    return need_meter(b, task->subjects, error) &&
           ceiling_meter_measure(b->meter, task->settings.seconds, &r->ceilings, error);
}

static bool enter_case(bench_device *b, const op_case *c, GError **error)
{
    g_autofree char *id = op_case_id(c);
    if (g_strcmp0(id, b->case_id) == 0)
        return true;
    leave_case(b);
    b->operands = periodic_case_new(c, error);
    if (!b->operands)
        return false;
    b->case_id = g_steal_pointer(&id);
    return true;
}

static const test_verdict *judge(bench_device *b, const test_subject *s, const op_case *c, GError **error)
{
    if (!subject_fits(s, NULL, error) || !subject_fits(s, &c->shape, error) || !enter_case(b, c, error))
        return NULL;
    g_autofree char *key = subject_key(s);
    if (!g_hash_table_contains(b->verdicts, key)) {
        test_verdict verdict;
        if (!periodic_case_check(b->operands, s, &verdict, error))
            return NULL;
        g_hash_table_insert(b->verdicts, g_strdup(key), g_memdup2(&verdict, sizeof verdict));
    }
    return g_hash_table_lookup(b->verdicts, key);
}

/* A failed driver ends the task, since the device is of no more use. Any other cause may be one subject's skip. */
static bool excuse(const plan_task *task, const GError *cause, test_result *r, GError **error)
{
    if (error_is(cause, ERROR_DEVICE))
        return fail(error, ERROR_DEVICE, "%s", cause->message);
    return task_conclude(&task->settings, cause, r, error);
}

static bool qualify_one(bench_device *b, const plan_task *task, const test_subject *s, test_result *r, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const test_verdict *verdict = judge(b, s, &task->step.c, &cause);
    if (!verdict)
        return excuse(task, cause, r, error);
    if (verdict->status == STATUS_CRASH)
        return fail(error, ERROR_DEVICE, "%s", verdict->message);
    if (verdict->status != STATUS_PASS) {
        verdict_to_result(verdict, &task->step.c.shape, r);
        return true;
    }
    r->accuracy = (result_accuracy){.judged = true, .max_ulp = verdict->max_ulp, .bound_used = verdict->bound_used};
    r->timing.period = periodic_case_period(b->operands);
    return true;
}

static bool qualify(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    for (size_t i = 0; i < task->n_subjects; i++) {
        test_result *r = subject_result(&task->subjects[i], &task->step.c);
        g_ptr_array_add(results, r);
        if (!qualify_one(bench_device_of(state), task, &task->subjects[i], r, error))
            return false;
    }
    return true;
}

static workload *prepare_work(bench_device *b, const test_subject *s, GError **error)
{
    workload *flush = flush_for(b, s, error);
    if (!flush)
        return NULL;
    if (!b->cold)
        b->cold = cold_operands_new(s->type, periodic_case_data(b->operands), flush);
    return cold_operands_workload(b->cold, s, error);
}

static GArray *prepare_series(const GArray *timed, const dev_info *device, rotation *turns, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(series));
    g_array_set_clear_func(all, (GDestroyNotify)series_clear);
    for (size_t i = 0; i < timed->len; i++) {
        series s = {.device = device, .work = g_array_index(timed, timed_subject, i).work, .rotation = turns};
        if (!series_prepare(&s, error))
            return NULL;
        g_array_append_val(all, s);
    }
    return g_steal_pointer(&all);
}

/* Its samples last as long as a kernel's, so that whatever shares the GPU interrupts both as often. */
static bool add_yardstick(const bench_device *b, GArray *all, GError **error)
{
    series yardstick = ceiling_meter_yardstick(b->meter);
    for (size_t i = 0; i < all->len; i++) {
        const series *s = &g_array_index(all, series, i);
        yardstick.aim += s->estimate * (double)s->runs / all->len;
    }
    if (!series_prepare(&yardstick, error))
        return false;
    g_array_append_val(all, yardstick);
    return true;
}

static bool time_cold(const bench_device *b, const plan_task *task, const GArray *timed, GError **error)
{
    const dev_info *device = &task->subjects->device.info;
    g_autoptr(GArray) array = prepare_series(timed, device, cold_operands_rotation(b->cold), error);
    bool software = device->kind == DEV_SOFTWARE, has_yardstick = !software && !task->settings.cold_only;
    if (!array || (has_yardstick && !add_yardstick(b, array, error)))
        return false;
    series *all = (series *)array->data;
    if (!series_sample(all, array->len, task->settings.seconds * timed->len, error))
        return false;
    for (size_t i = 0; i < timed->len; i++) {
        result_timing *timing = &g_array_index(timed, timed_subject, i).result->timing;
        figures_set_cold(timing, &task->step.c.shape, series_stats(&all[i]));
        if (i > 0)
            figures_set_ratio(timing, g_array_index(timed, timed_subject, 0).result->kernel,
                              series_ratio(&all[i], all));
        if (software)
            timing->cpu_seconds = figures_interval(series_cpu_stats(&all[i]));
        if (has_yardstick)
            timing->yardsticks = figures_interval(series_ratio(&all[i], &all[timed->len]));
    }
    return true;
}

static bool time_hot(const plan_task *task, const GArray *timed, GError **error)
{
    g_autoptr(GArray) all = prepare_series(timed, &task->subjects->device.info, NULL, error);
    if (!all || !series_sample((series *)all->data, all->len, HOT_SHARE * task->settings.seconds * all->len, error))
        return false;
    for (size_t i = 0; i < all->len; i++)
        figures_set_hot(&g_array_index(timed, timed_subject, i).result->timing, &task->step.c.shape,
                        series_stats(&g_array_index(all, series, i)));
    return true;
}

static void timed_subject_clear(void *timed)
{
    workload_free(((timed_subject *)timed)->work);
}

static bool time_subjects(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    if (!qualify(task, state, results, error))
        return false;
    bench_device *b = state->data;
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(timed_subject));
    g_array_set_clear_func(timed, timed_subject_clear);
    for (size_t i = 0; i < task->n_subjects; i++) {
        timed_subject passed = {.result = results->pdata[i]};
        if (passed.result->status != STATUS_PASS)
            continue;
        g_autoptr(GError) cause = NULL;
        passed.work = prepare_work(b, &task->subjects[i], &cause);
        if (passed.work)
            g_array_append_val(timed, passed);
        else if (!excuse(task, cause, passed.result, error))
            return false;
    }

    g_autoptr(GError) cause = NULL;
    if (timed->len && time_cold(b, task, timed, &cause) && !task->settings.cold_only)
        time_hot(task, timed, &cause);
    for (size_t i = 0; cause && i < timed->len; i++)
        if (!excuse(task, cause, g_array_index(timed, timed_subject, i).result, error))
            return false;
    return true;
}

const plan_action action_ceilings = {.name = "ceilings", .run = measure_ceilings};
const plan_action action_qualify = {.name = "qualify", .run = qualify};
const plan_action action_time = {.name = "time", .run = time_subjects};
