#include "mutate/target.h"

#include "check/check_plan.h"
#include "judge/kernel_subject.h"
#include "kernel/variant.h"
#include "op/pick.h"
#include "op/shape.h"

const char *const fate_names[] = {"caught",   "equivalent", "unseen",  "unreached",
                                  "survived", "invalid",    "skipped", NULL};

void mutant_outcome_clear(mutant_outcome *outcome)
{
    g_free(outcome->caught_by);
    g_free(outcome->case_id);
    g_free(outcome->message);
    *outcome = (mutant_outcome){0};
}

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
    double a = op_shape_work(&((const plan_step *)first)->c.shape);
    double b = op_shape_work(&((const plan_step *)second)->c.shape);
    return (a > b) - (a < b);
}

static bool add_cases(mutate_target *t, const mutate_request *request, GError **error)
{
    plan_step step = {0};
    if (t->case_id) {
        if (!op_case_parse(&step.c, t->case_id, error))
            return false;
        g_array_append_val(t->cases, step);
        return true;
    }
    test_subject s = subject_of_kernel(t->kernel, t->device);
    g_autoptr(GArray) subjects = g_array_append_val(g_array_new(false, false, sizeof s), s);
    g_autoptr(check_plan) plan =
        check_plan_new(subjects, &(case_choice){.suite = request->suite, .seed = request->seed}, error);
    for (guint j = 0; plan && j < plan->jobs->len; j++) {
        const plan_job *job = plan->jobs->pdata[j];
        /* A suite may also run the kernel at other subgroup sizes. */
        if (!g_str_equal(job_subject(job, 0)->hash, s.hash))
            continue;
        for (size_t test = 0; test < job_count(job); test++)
            if (job_step(job, test, &step, NULL))
                g_array_append_val(t->cases, step);
    }
    g_array_sort(t->cases, cheapest_first);
    return plan != NULL;
}

static void add_shapes(mutate_target *t)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < t->cases->len; i++) {
        const op_case *c = &g_array_index(t->cases, plan_step, i).c;
        if (!g_hash_table_add(seen, op_shape_text(&c->shape, ',')))
            continue;
        g_array_append_val(t->shapes, *c);
        kernel_variants_add(t->variants, t->kernel, t->device, &c->shape);
    }
}

static void append_case(GString *text, const op_case *c, unsigned repeats)
{
    g_autofree char *id = op_case_id(c);
    g_string_append_printf(text, " %s %u", id, repeats);
}

static void name_target(mutate_target *t)
{
    g_autoptr(GString) text = g_string_new(t->kernel->hash);
    g_string_append_printf(text, " %s %s %s", t->device->id, t->device->driver, t->device->driver_version);
    for (guint i = 0; i < t->cases->len; i++)
        append_case(text, &g_array_index(t->cases, plan_step, i).c, g_array_index(t->cases, plan_step, i).repeats);
    for (guint i = 0; i < t->shapes->len; i++)
        append_case(text, &g_array_index(t->shapes, op_case, i), 0);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_strlcpy(t->id, digest, sizeof t->id);
}

mutate_target *mutate_target_new(const mutate_request *request, const kernel *k, const char *case_id, GError **error)
{
    g_autoptr(mutate_target) t = g_new(mutate_target, 1);
    *t = (mutate_target){
        .kernel = kernel_copy(k),
        .case_id = g_strdup(case_id),
        .cases = g_array_new(false, false, sizeof(plan_step)),
        .shapes = g_array_new(false, false, sizeof(op_case)),
        .variants = kernel_variants_new(),
        .mutants = g_ptr_array_new_with_free_func((GDestroyNotify)mutant_free),
        .outcomes = g_array_new(false, true, sizeof(mutant_outcome)),
        .steps = g_array_new(false, false, sizeof(plan_step)),
        .trusted = g_array_new(false, true, sizeof(uint32_t)),
    };
    g_array_set_clear_func(t->outcomes, (GDestroyNotify)mutant_outcome_clear);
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
    g_array_unref(t->outcomes);
    g_array_unref(t->cases);
    g_array_unref(t->shapes);
    g_array_unref(t->trusted);
    g_free(t);
}

void mutate_target_add(mutate_target *t, mutant *m)
{
    g_ptr_array_add(t->mutants, m);
    g_array_set_size(t->outcomes, t->mutants->len);
}
