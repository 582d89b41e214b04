#include "check/compile.h"

#include "base/text.h"
#include "check/check_plan.h"
#include "check/compile_plan.h"
#include "check/gaps.h"
#include "device/restriction.h"
#include "judge/kernel_subject.h"
#include "kernel/manifest.h"
#include "op/shape.h"
#include "plan/run.h"
#include "report/programs.h"

/* Seconds for one program. */
static const double DEFAULT_TIMEOUT = 60;

/* Adds a subject for each size, and its kernel to `copies`. A kernel that asks for a size keeps that one. */
static bool add_at_sizes(const test_subject *s, char **sizes, GArray *subjects, GPtrArray *copies, GError **error)
{
    for (char **text = sizes; *text; text++) {
        kernel *copy = kernel_copy(s->kernel);
        g_ptr_array_add(copies, copy);
        int64_t size = 0;
        if (!text_integer("--subgroup-size", *text, 1, INT32_MAX, &size, error) ||
            !kernel_set(copy, "subgroup_size", size, error))
            return false;
        test_subject sized = s->kernel->subgroup_size ? *s : subject_of_kernel(copy, &s->device.info);
        g_array_append_val(subjects, sized);
    }
    return true;
}

static GArray *choose_subjects(const compile_options *options, const kernel_selection *selection, GPtrArray *copies,
                               GError **error)
{
    g_autoptr(GArray) plain = selection_subjects(selection, options->devices, error);
    if (!plain || !options->subgroup_sizes)
        return g_steal_pointer(&plain);
    g_auto(GStrv) sizes = g_strsplit(options->subgroup_sizes, ",", -1);
    if (!*sizes)
        return fail_null(error, ERROR_INPUT, "--subgroup-size is empty");
    g_autoptr(GArray) sized = g_array_new(false, false, sizeof(test_subject));
    for (guint i = 0; i < plain->len; i++)
        if (!add_at_sizes(&g_array_index(plain, test_subject, i), sizes, sized, copies, error))
            return NULL;
    return g_steal_pointer(&sized);
}

static test_plan *make_plan(const compile_options *options, kernel_selection *selection, GError **error)
{
    if (options->devices->cpu)
        return fail_null(error, ERROR_INPUT, "the device cpu is the oracle, which has no kernels to compile");
    g_autoptr(GArray) only = NULL;
    if (options->case_ids) {
        only = op_cases_parse(options->case_ids, error);
        if (!only)
            return NULL;
    }
    if (!selection_read(selection, options->ops, options->kernels, only, error))
        return NULL;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    g_autoptr(GArray) subjects = choose_subjects(options, selection, copies, error);
    const case_choice choice = {
        .suite = options->suite,
        .ops = selection->ops,
        .names_kernels = options->kernels != NULL,
        .shape = options->shape,
        .only = only,
        .count = options->cases,
        .seed = options->seed,
    };
    g_autoptr(check_plan) checks = subjects ? check_plan_new(subjects, &choice, error) : NULL;
    if (checks && checks->count == 0)
        return fail_null(error, ERROR_NO_DEVICE, "nothing to compile: no kernel has such a case on these devices");
    return checks ? compile_plan_new(checks->jobs, error) : NULL;
}

typedef struct {
    const reporter *out;
    GPtrArray *results;
    size_t total;
} progress;

static void name_program(const finished_test *done, test_result *r)
{
    const test_subject *s = job_subject(done->job, 0);
    const kernel *k = s->kernel;
    const char *name = k->manifest->passes[done->step.pass].name;
    if (k->manifest->n_passes > 1)
        r->pass = *name ? g_strdup(name) : g_strdup_printf("%u", done->step.pass + 1);
    r->shape = op_shape_text(&done->step.c.shape, ',');
    if (!status_failed(r->status))
        return;
    g_autofree char *spec = kernel_shell_words(k);
    g_free(r->replay);
    r->replay = g_strdup_printf("assay compile --device %s%s --kernel %s --case %s", r->device,
                                dev_restriction_flag(&s->device.info), spec, r->case_id);
}

static bool take(void *context, const finished_test *done, GError **error G_GNUC_UNUSED)
{
    progress *p = context;
    test_result *r = done->results->pdata[0];
    r->numbered = true;
    r->index = done->job->number + done->test;
    if (!done->job->refusal)
        name_program(done, r);
    g_ptr_array_add(p->results, result_ref(r));
    report(p->out, REPORT_PROGRESS, "%u/%zu  %s  %s  %s", p->results->len, p->total, r->device, r->op, r->kernel);
    return true;
}

static int by_index(const void *a, const void *b)
{
    size_t first = (*(test_result *const *)a)->index, second = (*(test_result *const *)b)->index;
    return (first > second) - (first < second);
}

bool compile_run(const compile_options *options, const reporter *out, result_counts *counts, GError **error)
{
    g_auto(kernel_selection) selection = {0};
    g_autoptr(test_plan) plan = make_plan(options, &selection, error);
    if (!plan)
        return false;
    g_autoptr(result_document) d = document_new("compile", out->command_line, options->seed);
    document_add_devices(d, options->devices->devices, options->devices->count, false);
    gaps_list_named(d, options->devices, &selection, plan);

    const plan_job *last = plan->pdata[plan->len - 1];
    progress p = {.out = out, .results = d->results, .total = last->number + job_count(last)};
    plan_runner runner = {
        .workers = options->workers,
        .actions = (const plan_action *const[]){&action_compile, NULL},
        .context = &p,
        .take = take,
    };
    runner.workers.timeout = check_suite_timeout(options->suite, options->workers.timeout, DEFAULT_TIMEOUT);
    if (!plan_run(plan, &runner, error))
        return false;

    g_ptr_array_sort(d->results, by_index);
    d->complete = !pool_interrupted();
    d->interrupted = !d->complete;
    gaps_find(d, result_stream_of(d->results));
    *counts = result_stream_count(result_stream_of(d->results));
    counts->gaps = d->gaps ? g_strv_length(d->gaps) : 0;
    g_autofree char *text = programs_summarize(d, *counts, options->verbose);
    report(out, REPORT_RESULTS, "%s", text);
    return document_write(d, result_stream_of(d->results), out->json, error);
}
