#include "mutate/target.h"

#include "check/plan.h"
#include "mutate/variant.h"
#include "op/pick.h"
#include "op/shape.h"

static void choose_device(mutate_target *t, const mutate_request *request)
{
    for (const dev_info *d = request->devices; !t->device && d < request->devices + request->n_devices; d++) {
        g_autoptr(GError) cause = NULL;
        if (kernel_runs_on(t->kernel, d, &cause))
            t->device = d;
        else if (!t->refusal || kernel_speaks(t->kernel, d->api)) {
            g_free(t->refusal);
            t->refusal = g_strdup(cause->message);
        }
    }
}

static int cheapest_first(const void *first, const void *second)
{
    double a = op_shape_work(&((const mutate_step *)first)->c.shape);
    double b = op_shape_work(&((const mutate_step *)second)->c.shape);
    return (a > b) - (a < b);
}

static bool add_cases(mutate_target *t, const mutate_request *request, GError **error)
{
    mutate_step step = {0};
    if (t->case_id) {
        bool parsed = op_case_parse(&step.c, t->case_id, error);
        g_array_append_vals(t->steps, &step, parsed);
        return parsed;
    }
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_ptr_array_add(kernels, t->kernel);
    g_autoptr(check_plan) plan = check_plan_new(
        &(check_request){request->suite, t->device, 1, .kernels = kernels, .seed = request->seed}, error);
    for (guint i = 0; plan && i < plan->lanes->len; i++) {
        const check_lane *lane = &g_array_index(plan->lanes, check_lane, i);
        step.repeats = lane->group->repeats;
        for (size_t slot = 0; lane->kernel == t->kernel && slot < lane->count; slot++)
            if (check_plan_case(plan, lane, slot, &step.c, NULL))
                g_array_append_val(t->steps, step);
    }
    g_array_sort(t->steps, cheapest_first);
    return plan != NULL;
}

static void add_shapes(mutate_target *t)
{
    g_autoptr(GHashTable) shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0, cases = t->steps->len; i < cases; i++) {
        mutate_step step = {mutate_step_at(t, i)->c, .for_rivals = true};
        if (!g_hash_table_add(shapes, op_shape_text(&step.c.shape, ',')))
            continue;
        g_array_append_val(t->steps, step);
        mutate_variants_add(t->variants, t->kernel, t->device, &step.c.shape);
    }
}

static void name_target(mutate_target *t)
{
    g_autoptr(GString) text = g_string_new(t->kernel->hash);
    g_string_append_printf(text, " %s %s %s", t->device->id, t->device->driver, t->device->driver_version);
    for (guint i = 0; i < t->steps->len; i++) {
        g_autofree char *id = op_case_id(&mutate_step_at(t, i)->c);
        g_string_append_printf(text, " %s %u", id, mutate_step_at(t, i)->repeats);
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_strlcpy(t->id, digest, sizeof t->id);
}

mutate_target *mutate_target_new(const mutate_request *request, const kernel *k, const char *case_id, GError **error)
{
    g_autoptr(mutate_target) t = g_new(mutate_target, 1);
    *t = (mutate_target){
        .kernel = kernel_copy(k),
        .case_id = g_strdup(case_id),
        .steps = g_array_new(false, false, sizeof(mutate_step)),
        .variants = mutate_variants_new(),
        .mutants = g_ptr_array_new_with_free_func((GDestroyNotify)mutant_free),
        .results = json_object(),
    };
    choose_device(t, request);
    if (t->device) {
        if (!add_cases(t, request, error))
            return NULL;
        add_shapes(t);
        name_target(t);
    }
    return g_steal_pointer(&t);
}

void mutate_target_free(mutate_target *t)
{
    if (!t)
        return;
    kernel_free(t->kernel);
    g_free(t->refusal);
    g_free(t->case_id);
    g_array_unref(t->steps);
    g_array_unref(t->variants);
    g_ptr_array_unref(t->mutants);
    json_decref(t->results);
    g_free(t);
}
