#include "bench/rig.h"

#include <string.h>

#include "bench/cold_operands.h"
#include "bench/periodic_case.h"
#include "bench/result.h"
#include "op/shape.h"
#include "report/document.h"

/* Of the cold samples' time. */
static const double HOT_SHARE = 0.25;

struct rig {
    launcher *launcher;
    gauge *gauge;
    char *case_id; /* of the periodic_case and the stage */
    periodic_case *periodic_case;
    stage *stage;
    GHashTable *verdicts; /* by kernel hash, so that a search checks no variant twice */
};

/* A kernel that has passed. */
typedef struct {
    const kernel *kernel;
    json_t *result;
    stage_role *role;
} entrant;

rig *rig_new(launcher *l)
{
    return g_memdup2(&(rig){l, .verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)},
                     sizeof(rig));
}

static void leave_case(rig *r)
{
    g_clear_pointer(&r->stage, stage_free);
    g_clear_pointer(&r->periodic_case, periodic_case_free);
    g_clear_pointer(&r->case_id, g_free);
    g_hash_table_remove_all(r->verdicts);
}

void rig_free(rig *r)
{
    if (!r)
        return;
    leave_case(r);
    g_hash_table_unref(r->verdicts);
    gauge_free(r->gauge);
    g_free(r);
}

static const dev_info *device_of(const rig *r)
{
    return dev_describe(launcher_device(r->launcher));
}

static bool need_gauge(rig *r, GError **error)
{
    return r->gauge || (r->gauge = gauge_new(launcher_device(r->launcher), error));
}

bool rig_measure_ceilings(rig *r, rig_options *options, GError **error)
{
    return need_gauge(r, error) && gauge_measure(r->gauge, options->time, &options->ceilings, error);
}

static bool enter_case(rig *r, const op_case *c, GError **error)
{
    g_autofree char *id = op_case_id(c);
    if (g_strcmp0(id, r->case_id) == 0)
        return true;
    leave_case(r);
    if (!(r->periodic_case = periodic_case_new(c, error)))
        return false;
    r->case_id = g_steal_pointer(&id);
    return true;
}

json_t *rig_result(const op_shape *shape, uint64_t seed, const kernel *k, const dev_info *device)
{
    op_case c = periodic_case_choose(shape, seed);
    g_autofree char *id = op_case_id(&c);
    g_autofree char *text = op_shape_text(shape, ',');
    json_t *result = document_result(id, shape->op, k, device);
    json_object_set_new(result, "shape", json_string(text));
    json_object_set_new(result, "bytes", json_integer((json_int_t)op_shape_bytes(shape)));
    json_object_set_new(result, "flops", json_integer((json_int_t)op_shape_flops(shape)));
    return result;
}

/* Makes what the device cannot do a skip. Any other cause is passed on. */
static bool excuse(json_t *result, GError *cause, bool forgiving, GError **error)
{
    if (!error_is(cause, ERROR_UNSUPPORTED) && !(forgiving && error_is(cause, ERROR_INPUT))) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    json_object_set_new(result, "status", json_string(status_names[STATUS_SKIP]));
    json_object_set_new(result, "message", document_text(cause->message));
    return true;
}

static void set_verdict(const rig *r, json_t *result, const test_verdict *verdict, const op_shape *shape)
{
    g_autoptr(json_t) fields = check_verdict_json(verdict, shape);
    if (verdict->status != STATUS_PASS) {
        json_object_update(result, fields);
        return;
    }
    for (const char *const *key = (const char *const[]){"status", "max_ulp", "bound_used", NULL}; *key; key++)
        json_object_set(result, *key, json_object_get(fields, *key));
    if (periodic_case_period(r->periodic_case))
        json_object_set_new(result, "period", json_integer((json_int_t)periodic_case_period(r->periodic_case)));
}

static bool judge(rig *r, const kernel *k, test_verdict *verdict, GError **error)
{
    const test_verdict *known = g_hash_table_lookup(r->verdicts, k->hash);
    if (known)
        *verdict = *known;
    else if (periodic_case_check(r->periodic_case, k, r->launcher, verdict, error))
        g_hash_table_insert(r->verdicts, g_strdup(k->hash), g_memdup2(verdict, sizeof *verdict));
    else
        return false;
    return true;
}

static bool admit(rig *r, const op_case *c, entrant *e, const rig_options *options, GArray *passed, GError **error)
{
    g_autoptr(GError) cause = NULL;
    test_verdict verdict;
    if (!kernel_runs_on(e->kernel, device_of(r), &cause) ||
        !kernel_fits(e->kernel, device_of(r), &c->shape, GUARD_BYTES, &cause) || !enter_case(r, c, &cause) ||
        !judge(r, e->kernel, &verdict, &cause))
        return excuse(e->result, cause, options->forgiving, error);
    if (verdict.status == STATUS_CRASH)
        return fail(error, ERROR_DEVICE, "%s", verdict.message);
    set_verdict(r, e->result, &verdict, &c->shape);
    if (verdict.status != STATUS_PASS || options->check_only)
        return true;
    if (!need_gauge(r, error))
        return false;
    if (!r->stage)
        r->stage = stage_new(r->launcher, periodic_case_data(r->periodic_case), gauge_flush(r->gauge));
    if (!(e->role = stage_cast(r->stage, e->kernel, &cause)))
        return excuse(e->result, cause, false, error);
    g_array_append_val(passed, *e);
    return true;
}

static GArray *prepare_series(const GArray *passed, bool cold, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(series));
    g_array_set_clear_func(all, (GDestroyNotify)series_clear);
    for (size_t i = 0; i < passed->len; i++) {
        series s = stage_series(g_array_index(passed, entrant, i).role, cold);
        if (!series_prepare(&s, error))
            return NULL;
        g_array_append_val(all, s);
    }
    return g_steal_pointer(&all);
}

/* Its samples last as long as a kernel's, so that whatever shares the GPU interrupts both as often. */
static bool add_yardstick(const rig *r, GArray *all, GError **error)
{
    series yardstick = gauge_yardstick(r->gauge);
    for (size_t i = 0; i < all->len; i++) {
        const series *s = &g_array_index(all, series, i);
        yardstick.aim += s->estimate * (double)s->runs / all->len;
    }
    if (!series_prepare(&yardstick, error))
        return false;
    g_array_append_val(all, yardstick);
    return true;
}

static bool time_cold(const rig *r, const GArray *passed, const rig_options *options, GError **error)
{
    g_autoptr(GArray) array = prepare_series(passed, true, error);
    bool software = device_of(r)->kind == DEV_SOFTWARE, gauged = !software && !options->cold_only;
    if (!array || (gauged && !add_yardstick(r, array, error)))
        return false;
    series *all = (series *)array->data, *yardstick = gauged ? &all[passed->len] : NULL;
    if (!series_sample(all, array->len, options->time * passed->len, error))
        return false;
    for (size_t i = 0; i < passed->len; i++) {
        json_t *result = g_array_index(passed, entrant, i).result;
        stats cold = series_stats(&all[i]), ratio = series_ratio(&all[i], all);
        result_set_cold(result, &periodic_case_data(r->periodic_case)->shape, &cold, &options->ceilings);
        if (i > 0) {
            json_object_set_new(result, "versus", document_text(g_array_index(passed, entrant, 0).kernel->name));
            result_set_interval(result, "ratio", &ratio);
        }
        if (software) {
            stats cpu = stats_of((double *)all[i].cpu_samples->data, all[i].cpu_samples->len);
            result_set_interval(result, "cpu_seconds", &cpu);
        }
        if (yardstick) {
            stats relative = series_ratio(&all[i], yardstick);
            result_set_interval(result, "yardsticks", &relative);
        }
    }
    return true;
}

static bool time_hot(const rig *r, const GArray *passed, const rig_options *options, GError **error)
{
    g_autoptr(GArray) all = prepare_series(passed, false, error);
    if (!all || !series_sample((series *)all->data, all->len, HOT_SHARE * options->time * all->len, error))
        return false;
    for (size_t i = 0; i < all->len; i++) {
        stats hot = series_stats(&g_array_index(all, series, i));
        result_set_hot(g_array_index(passed, entrant, i).result, &periodic_case_data(r->periodic_case)->shape, &hot);
    }
    return true;
}

static void entrant_clear(void *e)
{
    stage_role_free(((entrant *)e)->role);
}

json_t *rig_measure(rig *r, const op_shape *shape, const GPtrArray *kernels, const rig_options *options, GError **error)
{
    const op_case c = periodic_case_choose(shape, options->seed);
    g_autoptr(json_t) results = json_array();
    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(entrant));
    g_array_set_clear_func(passed, entrant_clear);
    for (size_t i = 0; i < kernels->len; i++) {
        entrant e = {kernels->pdata[i], rig_result(shape, options->seed, kernels->pdata[i], device_of(r))};
        json_array_append_new(results, e.result);
        if (!admit(r, &c, &e, options, passed, error))
            return NULL;
    }
    g_autoptr(GError) cause = NULL;
    if (!passed->len ||
        (time_cold(r, passed, options, &cause) && (options->cold_only || time_hot(r, passed, options, &cause))))
        return g_steal_pointer(&results);
    for (size_t i = 0; i < passed->len; i++)
        if (!excuse(g_array_index(passed, entrant, i).result, cause, false, error))
            return NULL;
    return g_steal_pointer(&results);
}
