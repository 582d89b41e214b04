#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "check/pool.h"
#include "cli/cli.h"
#include "cli/select.h"
#include "kernel/source.h"
#include "mutate/catalogue.h"
#include "mutate/mechanical.h"
#include "mutate/run.h"
#include "mutate/score.h"
#include "report/document.h"

static const double DEFAULT_TIMEOUT = 20;

static struct {
    char *faults, *suite, *sample, *seed, *only, *jobs, *timeout;
    char **ops, **kernels, **explained, **reuse;
    gboolean catalogue, mechanical, list, verbose, on_hardware;
} given;

static const GOptionEntry options[] = {
    {"op", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.ops, "Only this op; may be repeated", "OP"},
    {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.kernels, "A built-in kernel or a manifest; may be repeated",
     "NAME|FILE.ini"},
    {"catalogue", 0, 0, G_OPTION_ARG_NONE, &given.catalogue,
     "Plant the realistic faults (the default without --kernel)"},
    {"mechanical", 0, 0, G_OPTION_ARG_NONE, &given.mechanical, "Make mutants by rule (the default with --kernel)"},
    {"faults", 0, 0, G_OPTION_ARG_FILENAME, &given.faults, "Plant the faults of a catalogue of your own", "FILE"},
    {"sample", 0, 0, G_OPTION_ARG_FILENAME, &given.sample, "Draw this many mechanical changes for each kernel", "N"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME, &given.only, "Just the mutants with this in their name or kind", "TEXT"},
    {"explained", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.explained, "Reasons why some survive; may be repeated",
     "FILE"},
    {"reuse", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.reuse, "Take what still holds from an earlier run's --json",
     "FILE"},
    {"suite", 0, 0, G_OPTION_ARG_FILENAME, &given.suite, "The cases, as for `assay check` (default: full)", "SUITE"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &given.seed, "Of the cases and the sample (default 1)", "N|random"},
    {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &given.jobs, "Worker processes (default: one for each core)", "N"},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &given.timeout, "For one case (default 20; 0: none)", "SECONDS"},
    {"on-hardware", 0, 0, G_OPTION_ARG_NONE, &given.on_hardware, "Allow a real GPU, which a mutant can hang"},
    {"list", 0, 0, G_OPTION_ARG_NONE, &given.list, "Name the mutants, and run none"},
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &given.verbose, "Show every mutant, with its diff and what caught it"},
    {0},
};

/* All that the options mean. */
typedef struct {
    cli_device_set devices;
    check_suite *suite;
    GPtrArray *ops, *kernels;
    mutate_reasons *reasons;
    size_t sample;
    mutate_request request;
    mutate_params params;
} job;

static void job_free(job *j)
{
    check_suite_free(j->suite);
    g_clear_pointer(&j->ops, g_ptr_array_unref);
    g_clear_pointer(&j->kernels, g_ptr_array_unref);
    g_clear_pointer(&j->params.targets, g_ptr_array_unref);
    mutate_reasons_free(j->reasons);
    g_free(j);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job, job_free)

static bool read_numbers(job *j, GError **error)
{
    int64_t sample = INT32_MAX;
    j->params.timeout = j->suite->timeout > 0 ? j->suite->timeout : DEFAULT_TIMEOUT;
    if ((given.sample && !text_integer("--sample", given.sample, 1, INT32_MAX, &sample, error)) ||
        !cli_read_workers(given.jobs, given.timeout, &j->params.jobs, &j->params.timeout, error))
        return false;
    j->sample = (size_t)sample;
    return true;
}

static bool read_devices(cli_device_set *chosen, GError **error)
{
    if (!cli_choose_devices(chosen, true, error))
        return false;
    size_t kept = 0;
    for (size_t d = 0; d < chosen->count; d++)
        if (chosen->devices[d].kind == DEV_SOFTWARE || given.on_hardware)
            chosen->devices[kept++] = chosen->devices[d];
    if (chosen->count == 0)
        return fail(error, ERROR_INPUT, "mutants need a driver to run on, and cpu is the oracle");
    if (kept == 0)
        return fail(error, ERROR_NO_DEVICE,
                    "%s is no software driver, and a mutant can hang a GPU: install Lavapipe or PoCL, or insist with "
                    "--on-hardware",
                    chosen->devices[0].name);
    chosen->count = kept;
    return true;
}

static bool is_wanted(const mutant *m)
{
    return !given.only || strstr(m->name, given.only) || strstr(m->kind, given.only);
}

static bool is_chosen(const job *j, const kernel *k)
{
    bool named = j->kernels->len == 0;
    for (guint i = 0; i < j->kernels->len; i++)
        named |= g_str_equal(((const kernel *)j->kernels->pdata[i])->hash, k->hash);
    return named && (j->ops->len == 0 || g_ptr_array_find(j->ops, k->contract.op, NULL));
}

static mutate_target *target_for(job *j, const kernel *k, const char *case_id, GError **error)
{
    for (guint i = 0; i < j->params.targets->len; i++) {
        mutate_target *t = j->params.targets->pdata[i];
        if (g_str_equal(t->kernel->spec, k->spec) && t->kernel->contract.op == k->contract.op &&
            g_strcmp0(t->case_id, case_id) == 0)
            return t;
    }
    mutate_target *t = mutate_target_new(&j->request, k, case_id, error);
    if (t)
        g_ptr_array_add(j->params.targets, t);
    return t;
}

static bool add_catalogue(job *j, const char *path, GError **error)
{
    g_autoptr(GArray) faults = mutate_catalogue_load(path, error);
    for (guint i = 0; faults && i < faults->len; i++) {
        mutate_fault *fault = &g_array_index(faults, mutate_fault, i);
        if (!is_chosen(j, fault->kernel) || !is_wanted(fault->mutant))
            continue;
        mutate_target *t = target_for(j, fault->kernel, fault->case_id, error);
        if (!t)
            return false;
        for (guint m = 0; m < t->mutants->len; m++)
            if (g_str_equal(((const mutant *)t->mutants->pdata[m])->name, fault->mutant->name))
                return fail(error, ERROR_INPUT, "both catalogues have a fault called %s", fault->mutant->name);
        g_ptr_array_add(t->mutants, g_steal_pointer(&fault->mutant));
    }
    return faults != NULL;
}

static bool add_mechanical(job *j, const kernel *k, GError **error)
{
    if (!source_is_text(k))
        return fail(error, ERROR_INPUT, "%s is SPIR-V, and mutants are made from a source", k->spec);
    mutate_target *t = target_for(j, k, NULL, error);
    if (!t || t->population)
        return t != NULL;
    if (!t->device && !k->builtin)
        return fail(error, ERROR_NO_DEVICE, "none of the devices runs %s: %s", k->spec, t->refusal);
    bool spoken = false;
    for (size_t d = 0; d < j->devices.count; d++)
        spoken |= kernel_speaks(k, j->devices.devices[d].api);
    if (!t->device && spoken)
        cli_note("%s/%s is left out: %s", k->contract.op->name, k->name, t->refusal);
    g_autoptr(GPtrArray) mutants = mutate_mechanical(k, t->variants);
    t->population = mutants->len;
    for (guint i = mutants->len; i-- > 0;)
        if (!is_wanted(mutants->pdata[i]))
            g_ptr_array_remove_index(mutants, i);
    mutate_sample(mutants, j->sample, j->request.seed);
    g_ptr_array_extend_and_steal(t->mutants, g_steal_pointer(&mutants));
    return true;
}

static bool add_all_mechanical(job *j, GError **error)
{
    for (const op_def *const *op = op_table; *op; op++) {
        const GPtrArray *kernels = j->kernels->len ? j->kernels : kernel_builtins(*op);
        for (guint i = 0; i < kernels->len; i++) {
            const kernel *k = kernels->pdata[i];
            if (k->contract.op == *op && is_chosen(j, k) && !add_mechanical(j, k, error))
                return false;
        }
    }
    return true;
}

static bool recall(job *j, GError **error)
{
    for (char **path = given.reuse; path && *path; path++) {
        g_autoptr(json_t) earlier = document_read(*path, error);
        if (!earlier)
            return false;
        if (!g_str_equal(document_get_text(earlier, "command"), "mutate"))
            return fail(error, ERROR_INPUT, "%s does not come from `assay mutate`", *path);
        for (guint i = 0; i < j->params.targets->len; i++)
            mutate_recall_results(j->params.targets->pdata[i], json_object_get(earlier, "results"));
    }
    return true;
}

static bool read_options(job *j, GError **error)
{
    if (!given.catalogue && !given.mechanical && !given.faults)
        *(given.kernels || given.sample ? &given.mechanical : &given.catalogue) = true;
    if (!(j->suite = check_suite_load(given.suite ? given.suite : "full", error)) ||
        !(j->ops = op_find_all(given.ops, error)) || !(j->kernels = cli_select_kernels(given.kernels, j->ops, error)) ||
        !read_numbers(j, error) || !(j->reasons = mutate_reasons_load(given.explained, error)) ||
        !cli_read_seed(given.seed, &j->request.seed, error) || !read_devices(&j->devices, error))
        return false;
    j->request = (mutate_request){j->suite, j->devices.devices, j->devices.count, j->request.seed};
    j->params.targets = g_ptr_array_new_with_free_func((GDestroyNotify)mutate_target_free);
    return (!given.catalogue || add_catalogue(j, NULL, error)) &&
           (!given.faults || add_catalogue(j, given.faults, error)) &&
           (!given.mechanical || add_all_mechanical(j, error)) && recall(j, error);
}

static void show_progress(const mutate_target *t, bool unmutated, size_t done, size_t total)
{
    cli_progress("%zu/%zu %s  %s/%s", done, total, unmutated ? "unmutated runs" : "mutants",
                 t->kernel->contract.op->name, t->kernel->name);
}

static cli_exit list(const job *j)
{
    for (guint i = 0; i < j->params.targets->len; i++) {
        const mutate_target *t = j->params.targets->pdata[i];
        for (guint at = 0; at < t->mutants->len; at++) {
            const mutant *m = t->mutants->pdata[at];
            fprintf(cli_out(), "%s/%s  %-9s  %s%s%s\n", t->kernel->contract.op->name, t->kernel->name, m->kind, m->name,
                    m->story ? ": " : "", m->story ? m->story : "");
        }
    }
    return EXIT_HELD;
}

static json_t *new_document(const job *j)
{
    json_t *document = document_new("mutate", cli_command_line(), j->request.seed);
    json_t *results = json_object_get(document, "results");
    for (const dev_info *d = j->devices.devices; d < j->devices.devices + j->devices.count; d++) {
        bool used = false;
        for (guint i = 0; i < j->params.targets->len; i++)
            used |= ((const mutate_target *)j->params.targets->pdata[i])->device == d;
        if (used)
            json_array_append_new(json_object_get(document, "devices"), document_device(d));
    }
    for (guint i = 0; i < j->params.targets->len; i++)
        mutate_add_results(results, j->params.targets->pdata[i], j->reasons);
    json_object_update_new(document,
                           json_pack("{sb so}", "complete", !pool_interrupted(), "scores", mutate_scores(results)));
    return document;
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_autoptr(job) j = g_new0(job, 1);
    j->params.progress = show_progress;
    if (!read_options(j, error) || !file_can_write(cli_json_option, error))
        return cli_error();
    if (given.list)
        return list(j);
    if (!mutate_run(&j->params, error))
        return cli_error();

    g_autoptr(json_t) document = new_document(j);
    const json_t *results = json_object_get(document, "results");
    g_autoptr(GString) text = g_string_new(NULL);
    mutate_describe(text, results, json_object_get(document, "scores"), given.verbose);
    cli_progress(NULL);
    fputs(text->str, cli_out());
    if (cli_json_option && !document_write(document, NULL, NULL, cli_json_option, error))
        return cli_error();
    cli_end_if_interrupted(cli_json_option ? "interrupted: --reuse goes on from the results so far" : "interrupted");

    document_summary summary = {0};
    for (size_t i = 0; i < json_array_size(results); i++)
        document_count(&summary, json_array_get(results, i));
    if (summary.pass + summary.fail == 0)
        error_set(error, ERROR_NO_DEVICE, "no mutant ran");
    return summary.fail ? EXIT_FAILED : EXIT_HELD;
}

const cli_command cli_mutate = {
    .name = "mutate",
    .summary = "Plant faults in kernels, and see whether a check catches them",
    .example = "assay mutate\n"
               "assay mutate --kernel mine.ini --sample 50 --explained survivors.txt",
    .options = options,
    .run = run,
};
