#include "mutate/target.h"

#include "check/check_plan.h"
#include "judge/kernel_subject.h"
#include "kernel/variant.h"
#include "op/pick.h"
#include "op/shape.h"

/* The tolerance rules see no larger shape, since they would need the oracle for all of it. */
static const double MOST_RULE_WORK = 5e7;

void planted_mutant_set(planted_mutant *p, mutant_outcome outcome)
{
    g_free(p->outcome.caught_by);
    g_free(p->outcome.case_id);
    g_free(p->outcome.message);
    p->outcome = outcome;
}

static void planted_mutant_free(planted_mutant *p)
{
    planted_mutant_set(p, (mutant_outcome){0});
    mutant_free(p->mutant);
    g_free(p);
}

static void choose_device(mutate_target *t, const device_set *set)
{
    for (const dev_info *d = set->devices; !t->device && d < set->devices + set->count; d++) {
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

/* A case that a check also sanitizes gets a second step for that. */
static void add_sanitized(mutate_target *t)
{
    guint cases = t->steps->len;
    g_autoptr(GArray) sanitized = g_array_new(false, false, sizeof(plan_step));
    for (guint i = 0; i < cases; i++) {
        plan_step *step = mutate_step_at(t, i);
        if (step->action != &action_judge)
            g_array_append_val(sanitized, ((plan_step){.action = &action_sanitize, .c = step->c}));
        step->action = &action_judge;
    }
    g_array_insert_vals(t->steps, MIN(cases, MUTATE_QUICK_CASES), sanitized->data, sanitized->len);
}

static bool add_cases(mutate_target *t, const case_choice *cases, GError **error)
{
    plan_step step = {.action = &action_sanitize};
    if (t->case_id) {
        if (!op_case_parse(&step.c, t->case_id, error))
            return false;
        g_array_append_val(t->steps, step);
        return true;
    }
    test_subject s = subject_of_kernel(t->kernel, t->device);
    g_autoptr(GArray) subjects = g_array_append_val(g_array_new(false, false, sizeof s), s);
    g_autoptr(check_plan) plan = check_plan_new(subjects, cases, error);
    for (guint j = 0; plan && j < plan->jobs->len; j++) {
        const plan_job *job = plan->jobs->pdata[j];
        /* A suite may also run the kernel at other subgroup sizes. */
        if (!g_str_equal(job_subject(job, 0)->hash, s.hash))
            continue;
        for (size_t test = 0; test < job_count(job); test++)
            if (job_step(job, test, &step, NULL))
                g_array_append_val(t->steps, step);
    }
    g_array_sort(t->steps, cheapest_first);
    return plan != NULL;
}

static void add_shapes(mutate_target *t, bool with_rules)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    t->n_cases = t->steps->len;
    for (size_t i = 0; i < t->n_cases; i++) {
        plan_step step = {.c = mutate_step_at(t, i)->c};
        if (!g_hash_table_add(seen, op_shape_text(&step.c.shape, ',')))
            continue;
        if (with_rules && (t->case_id || op_shape_work(&step.c.shape) <= MOST_RULE_WORK))
            g_array_append_val(t->steps, step);
        kernel_variants_add(t->variants, t->kernel, t->device, &step.c.shape);
    }
    g_array_set_size(t->trusted, t->steps->len);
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

mutate_target *mutate_target_new(const kernel *k, const device_set *devices, const case_choice *cases,
                                 const char *case_id, bool with_rules, GError **error)
{
    g_autoptr(mutate_target) t = g_new(mutate_target, 1);
    *t = (mutate_target){
        .kernel = kernel_copy(k),
        .title = g_strconcat(k->contract.op->name, "/", k->name, NULL),
        .case_id = g_strdup(case_id),
        .steps = g_array_new(false, false, sizeof(plan_step)),
        .trusted = g_array_new(false, true, sizeof(uint32_t)),
        .variants = kernel_variants_new(),
        .mutants = g_ptr_array_new_with_free_func((GDestroyNotify)planted_mutant_free),
    };
    choose_device(t, devices);
    if (t->device) {
        if (!add_cases(t, cases, error))
            return NULL;
        add_sanitized(t);
        add_shapes(t, with_rules);
        name_target(t);
    }
    return g_steal_pointer(&t);
}

void mutate_target_free(mutate_target *t)
{
    kernel_free(t->kernel);
    g_free(t->title);
    g_free(t->refusal);
    g_free(t->case_id);
    g_array_unref(t->steps);
    g_array_unref(t->trusted);
    g_array_unref(t->variants);
    g_ptr_array_unref(t->mutants);
    g_free(t);
}

void mutate_target_add(mutate_target *t, mutant *m, const mutate_reason *reason)
{
    const planted_mutant planted = {.target = t, .mutant = m, .reason = reason};
    g_ptr_array_add(t->mutants, g_memdup2(&planted, sizeof planted));
}
