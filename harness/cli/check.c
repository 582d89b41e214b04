#include <string.h>

#include "base/text.h"
#include "check/pool.h"
#include "check/repro.h"
#include "check/run.h"
#include "cli/gate.h"
#include "cli/select.h"
#include "model/shapes.h"
#include "op/shape.h"

static const double DEFAULT_TIMEOUT = 60;

static struct {
    char *suite, *shape, *cases, *seed, *model, *replay, *repro, *shard, *jobs, *timeout;
    char **ops, **kernels, **ids;
    gboolean resume, no_shrink;
} given;

static const GOptionEntry options[] = {
    {"suite", 0, 0, G_OPTION_ARG_FILENAME, &given.suite, "The cases: smoke, full (default), driver, or a file",
     "SUITE"},
    {"op", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.ops, "Only this op; may be repeated", "OP"},
    {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.kernels, "A built-in kernel or a manifest; may be repeated",
     "NAME|FILE.ini"},
    {"shape", 0, 0, G_OPTION_ARG_FILENAME, &given.shape, "Pin these variables; the others are drawn", "m=5,k=64"},
    {"cases", 0, 0, G_OPTION_ARG_FILENAME, &given.cases, "Run this many cases for each kernel and device", "N"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &given.seed, "Of the shapes and values (default 1)", "N|random"},
    {"case", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.ids, "Run just this case; may be repeated", "ID"},
    {"model", 0, 0, G_OPTION_ARG_FILENAME, &given.model, "Take the shapes from a model", "MODEL"},
    {"repro", 0, 0, G_OPTION_ARG_FILENAME, &given.repro, "Write a failing case, with its kernel, into a folder", "DIR"},
    {"replay", 0, 0, G_OPTION_ARG_FILENAME, &given.replay, "Run the case in such a folder", "DIR"},
    {"no-shrink", 0, 0, G_OPTION_ARG_NONE, &given.no_shrink, "Do not look for a failure's smallest case"},
    {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &given.jobs, "Worker processes (default: one for each core)", "N"},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &given.timeout, "For one case (default 60; 0: none)", "SECONDS"},
    {"shard", 0, 0, G_OPTION_ARG_FILENAME, &given.shard, "Run one part of N, from 1, for `assay merge`", "I/N"},
    {"resume", 0, 0, G_OPTION_ARG_NONE, &given.resume, "Go on with an interrupted run that had the same --json FILE"},
    CLI_GATE_OPTIONS,
    {0},
};

/* All that the options mean. */
typedef struct {
    cli_device_set devices;
    check_suite *suite;
    GPtrArray *ops, *kernels, *oracles;
    GArray *only;
    op_data *replayed;
    char *journal_path, *replay_command;
    check_request request;
    check_run_params params;
} job;

static void job_free(job *j)
{
    check_suite_free(j->suite);
    g_clear_pointer(&j->ops, g_ptr_array_unref);
    g_clear_pointer(&j->kernels, g_ptr_array_unref);
    g_clear_pointer(&j->oracles, g_ptr_array_unref);
    g_clear_pointer(&j->only, g_array_unref);
    op_data_free(j->replayed);
    g_free(j->journal_path);
    g_free(j->replay_command);
    g_free(j);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job, job_free)

static bool read_shard(check_run_params *params, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(given.shard, "/", 2);
    int64_t index = 0, count = 0;
    if (g_strv_length(parts) != 2)
        return fail(error, ERROR_INPUT, "--shard takes I/N, such as 2/4, not '%s'", given.shard);
    if (!text_integer("the count of shards", parts[1], 1, 1000000, &count, error) ||
        !text_integer("the shard", parts[0], 1, count, &index, error))
        return false;
    params->shard = (size_t)index - 1;
    params->shards = (size_t)count;
    return true;
}

static bool read_numbers(job *j, GError **error)
{
    int64_t cases = 0;
    double *timeout = &j->params.worker.timeout;
    *timeout = j->suite->timeout > 0 ? j->suite->timeout : DEFAULT_TIMEOUT;
    if ((given.cases && !text_integer("--cases", given.cases, 1, INT32_MAX, &cases, error)) ||
        !cli_read_workers(given.jobs, given.timeout, &j->params.jobs, timeout, error) ||
        (given.shard && !read_shard(&j->params, error)))
        return false;
    j->request.cases = (size_t)cases;
    return true;
}

/* The journal lies beside the run's results, if those go to a file. A resumed run keeps its random seed. */
static bool read_seed(job *j, GError **error)
{
    const char *results = cli_json_option && !g_str_equal(cli_json_option, "-") ? cli_json_option : cli_gate.junit;
    if (results && (!g_file_test(results, G_FILE_TEST_EXISTS) || g_file_test(results, G_FILE_TEST_IS_REGULAR)) &&
        !g_str_equal(results, "-") && !g_str_has_prefix(results, "/dev/"))
        j->journal_path = g_strconcat(results, ".journal", NULL);
    if (given.resume && !j->journal_path)
        return fail(error, ERROR_INPUT, "--resume needs the --json FILE or --junit FILE of the interrupted run");
    uint64_t earlier = 0;
    bool resumes = given.resume && check_journal_seed(j->journal_path, &earlier);
    if (given.resume && !resumes)
        cli_note("there is no %s to resume, so the run starts afresh", j->journal_path);
    j->request.seed = earlier;
    return (resumes && g_strcmp0(given.seed, "random") == 0) || cli_read_seed(given.seed, &j->request.seed, error);
}

static bool read_cases(job *j, GError **error)
{
    if (given.ids || given.replay)
        j->only = g_array_new(false, true, sizeof(op_case));
    op_case c;
    for (char **id = given.ids; id && *id; id++) {
        if (!op_case_parse(&c, *id, error))
            return false;
        g_array_append_val(j->only, c);
    }
    if (!given.replay)
        return true;

    g_autofree char *manifest = NULL, *folder = text_shell_word(given.replay);
    if (!(j->replayed = check_repro_read(given.replay, &c, &manifest, error)))
        return false;
    j->params.worker.data = j->replayed;
    j->params.worker.recipe = c.recipe < 0 ? NULL : &c.shape.op->recipes[c.recipe];
    j->params.replay = j->replay_command = g_strconcat("assay check --replay ", folder, NULL);
    c.recipe = MAX(c.recipe, 0);
    g_array_append_val(j->only, c);
    if (given.kernels)
        return true;
    g_ptr_array_unref(j->kernels);
    return (j->kernels = kernel_find(manifest, NULL, error)) != NULL;
}

static bool read_model(job *j, GError **error)
{
    g_autoptr(model_file) file = model_file_open(given.model, error);
    check_group *group = check_suite_add(j->suite);
    group->as_listed = true;
    for (size_t d = 0; file && d < j->devices.count + j->devices.cpu; d++)
        if (!model_list_shapes(group, file, d < j->devices.count ? &j->devices.devices[d] : NULL, error))
            return false;
    return file != NULL;
}

static bool read_options(job *j, GError **error)
{
    if (!!given.ids + !!given.replay + !!given.model + !!given.shape > 1 || (given.model && given.suite))
        return fail(error, ERROR_INPUT, "--case, --replay, --shape and --model each choose the cases: give one");
    if (given.replay && given.repro)
        return fail(error, ERROR_INPUT, "--replay runs a repro, and cannot write another");
    if (!(j->suite = given.model ? check_suite_new() : check_suite_load(given.suite ? given.suite : "full", error)) ||
        !(j->ops = op_find_all(given.ops, error)) || !(j->kernels = cli_select_kernels(given.kernels, j->ops, error)) ||
        !read_numbers(j, error) || !read_cases(j, error) || !read_seed(j, error) ||
        !cli_choose_devices(&j->devices, true, error) || (given.model && !read_model(j, error)))
        return false;

    j->oracles = g_ptr_array_new_with_free_func(g_free);
    for (const op_def *const *op = op_table; j->devices.cpu && !j->kernels->len && *op; op++)
        g_ptr_array_add(j->oracles, g_memdup2(&(op_contract){*op, op_all_variables(*op)}, sizeof(op_contract)));
    j->request = (check_request){j->suite,   j->devices.devices, j->devices.count, j->oracles,       j->ops,
                                 j->kernels, given.shape,        j->only,          j->request.cases, j->request.seed};
    return true;
}

static void show_progress(void *context, const json_t *result, bool first_failure, size_t done, size_t total)
{
    gint64 *shown = context, now = g_get_monotonic_time();
    const char *kernel_name = document_get_text(result, "kernel"), *device = document_get_text(result, "device");
    if (first_failure)
        cli_note("%s: %s, kernel %s on %s", document_get_text(result, "status"), document_get_text(result, "case"),
                 kernel_name, device);
    if (now - *shown < G_USEC_PER_SEC / 10 && done < total)
        return;
    *shown = now;
    cli_progress("%zu/%zu  %s  %s  %s", done, total, device, document_get_text(result, "op"), kernel_name);
}

static json_t *new_document(const job *j, const check_plan *plan, bool complete)
{
    json_t *document = document_new("check", cli_command_line(), plan->seed);
    json_t *devices = json_object_get(document, "devices");
    for (size_t d = 0; d < j->devices.count + j->devices.cpu; d++)
        json_array_append_new(devices, document_device(d < j->devices.count ? &j->devices.devices[d] : NULL));
    json_object_update_new(document,
                           json_pack("{ss sI sb s{sb sb sb}}", "plan", plan->id, "tests", (json_int_t)plan->count,
                                     "complete", complete, "narrowed", "op", j->ops->len > 0, "kernel",
                                     j->kernels->len > 0, "case", j->only || given.shape));
    if (j->params.shards)
        json_object_set_new(
            document, "shard",
            json_pack("{sI sI}", "index", (json_int_t)j->params.shard + 1, "count", (json_int_t)j->params.shards));
    return document;
}

/* A kernel that was named must meet a device, or CI could go green without it. */
static bool check_coverage(const job *j, const check_plan *plan, GError **error)
{
    for (guint i = 0; i < j->kernels->len; i++) {
        const kernel *k = j->kernels->pdata[i];
        bool spoken = k->builtin;
        for (size_t d = 0; d < j->devices.count; d++)
            spoken |= kernel_speaks(k, j->devices.devices[d].api);
        if (!spoken)
            return fail(error, ERROR_NO_DEVICE, "none of the devices takes the language of %s", k->spec);
    }
    return plan->count > 0 ||
           fail(error, ERROR_NO_DEVICE, "nothing to run: no kernel has such a case on these devices");
}

static json_t *get_result(void *journal, size_t index)
{
    return check_journal_get(journal, index);
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_autoptr(job) j = g_new0(job, 1);
    g_autoptr(check_baseline) baseline = cli_gate_open(error);
    g_autoptr(check_plan) plan = baseline && read_options(j, error) ? check_plan_new(&j->request, error) : NULL;
    if (!plan || !check_coverage(j, plan, error))
        return cli_error();
    g_autofree char *identity = g_strdup_printf("%s %zu/%zu", plan->id, j->params.shard, j->params.shards);
    g_autoptr(check_journal) journal =
        check_journal_open(j->journal_path, identity, plan->seed, plan->count, given.resume, error);
    if (!journal)
        return cli_error();

    gint64 shown = 0;
    j->params.worker.plan = plan;
    j->params.journal = journal;
    j->params.baseline = baseline;
    j->params.shrink = !given.no_shrink && !given.replay && !cli_gate.update_baseline;
    j->params.repro = given.repro;
    j->params.progress = show_progress;
    j->params.context = &shown;
    if (!check_run(&j->params, error))
        return cli_error();

    bool complete = !pool_interrupted();
    cli_gate.update_baseline &= complete;
    g_autoptr(json_t) document = new_document(j, plan, complete);
    cli_exit status = cli_gate_close(baseline, document, (document_results){get_result, journal, plan->count}, error);
    cli_end_if_interrupted(j->journal_path ? "interrupted: the same command with --resume goes on" : "interrupted");
    if (!*error)
        check_journal_discard(journal);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .summary = "Judge kernels against the oracle",
    .example = "assay check --suite smoke --device vulkan,opencl --junit out.xml\n"
               "assay check --kernel mine.ini --shape k=4096 --repro failure",
    .options = options,
    .run = run,
};
