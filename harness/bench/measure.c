#include "bench/measure.h"

#include "bench/ceiling.h"
#include "bench/cold_operands.h"
#include "bench/periodic_case.h"
#include "op/shape.h"
#include "report/change.h"

/* Of the cold samples' time. */
static const double HOT_SHARE = 0.25;

enum { FEW_SAMPLES = 6 };

/* What a worker keeps. */
typedef struct {
    ceiling_meter *meter;    /* of a device that assay drives */
    workload *host_flush;    /* of any other */
    periodic_case *operands; /* of the latest case, as are the rest */
    cold_operands *cold;
    GHashTable *verdicts; /* by subject's key, so that a search checks no variant twice */
} bench_device;

static void leave_case(bench_device *b)
{
    g_clear_pointer(&b->cold, cold_operands_free);
    g_clear_pointer(&b->operands, periodic_case_free);
    g_hash_table_remove_all(b->verdicts);
}

static void bench_device_free(void *data)
{
    bench_device *b = data;
    leave_case(b);
    g_hash_table_unref(b->verdicts);
    g_clear_pointer(&b->meter, ceiling_meter_free);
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
        return need_meter(b, s, error) ? b->meter->flush : NULL;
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
    g_autofree char *wanted = op_case_id(c), *kept = b->operands ? op_case_id(&b->operands->origin) : NULL;
    if (g_strcmp0(wanted, kept) != 0) {
        leave_case(b);
        b->operands = periodic_case_new(c, error);
    }
    return b->operands != NULL;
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
    r->timing.period = b->operands->period;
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
        b->cold = cold_operands_new(s->type, b->operands->data, flush);
    return cold_operands_workload(b->cold, s, error);
}

static bool time_cold(const bench_device *b, const plan_task *task, workload **works, test_result **timed, size_t count,
                      GError **error)
{
    const op_shape *shape = &task->step.c.shape;
    const series like = {.device = &task->subjects->device.info, .rotation = b->cold->rotation};
    bool software = like.device->kind == DEV_SOFTWARE;
    workload *yardstick = software || task->settings.cold_only || !b->meter ? NULL : b->meter->arithmetic;
    g_autoptr(GArray) array =
        series_measure(like, works, count, yardstick, task->settings.seconds * (double)count, error);
    for (size_t i = 0; array && i < count; i++) {
        const series *all = (series *)array->data, *own = &all[i];
        result_timing *t = &timed[i]->timing;
        stats cold = series_stats(own);
        stats_set_seconds(t, cold);
        t->least_seconds = cold.least;
        t->gb_per_s = op_shape_bytes(shape) / cold.median / 1e9;
        t->gflop_per_s = op_shape_flops(shape) / cold.median / 1e9;
        if (cold.count < FEW_SAMPLES)
            t->warnings |= WARN_FEW_SAMPLES;
        if (i > 0) {
            t->versus = g_strdup(timed[0]->kernel);
            t->ratio = series_ratio(own, &all[0]);
            t->change = change_judge(t->ratio, CHANGE_THRESHOLD);
        }
        if (software)
            t->cpu_seconds = stats_interval(stats_of((double *)own->cpu_samples->data, own->cpu_samples->len));
        if (yardstick)
            t->yardsticks = series_ratio(own, &all[count]);
    }
    return array != NULL;
}

static void time_hot(const plan_task *task, workload **works, test_result **timed, size_t count, GError **error)
{
    const series like = {.device = &task->subjects->device.info};
    g_autoptr(GArray) all =
        series_measure(like, works, count, NULL, HOT_SHARE * task->settings.seconds * (double)count, error);
    for (size_t i = 0; all && i < count; i++) {
        result_timing *t = &timed[i]->timing;
        t->hot_seconds = stats_interval(series_stats(&g_array_index(all, series, i)));
        t->hot_gb_per_s = op_shape_bytes(&task->step.c.shape) / t->hot_seconds.value / 1e9;
    }
}

static bool time_subjects(const plan_task *task, action_state *state, GPtrArray *results, GError **error)
{
    if (!qualify(task, state, results, error))
        return false;
    g_autoptr(GPtrArray) works = g_ptr_array_new_with_free_func((GDestroyNotify)workload_free);
    g_autofree test_result **timed = g_new(test_result *, task->n_subjects); /* by work */
    for (size_t i = 0; i < task->n_subjects; i++) {
        test_result *r = results->pdata[i];
        if (r->status != STATUS_PASS)
            continue;
        g_autoptr(GError) cause = NULL;
        workload *work = prepare_work(state->data, &task->subjects[i], &cause);
        timed[works->len] = r;
        if (work)
            g_ptr_array_add(works, work);
        else if (!excuse(task, cause, r, error))
            return false;
    }

    g_autoptr(GError) cause = NULL;
    workload **all = (workload **)works->pdata;
    if (works->len && time_cold(state->data, task, all, timed, works->len, &cause) && !task->settings.cold_only)
        time_hot(task, all, timed, works->len, &cause);
    for (size_t i = 0; cause && i < works->len; i++)
        if (!excuse(task, cause, timed[i], error))
            return false;
    return true;
}

const plan_action action_ceilings = {.name = "ceilings", .run = measure_ceilings};
const plan_action action_qualify = {.name = "qualify", .run = qualify};
const plan_action action_time = {.name = "time", .run = time_subjects};
