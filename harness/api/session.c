#include "api/callback.h"
#include "base/text.h"
#include "bench/bench.h"
#include "bench/measure.h"
#include "check/check.h"
#include "check/investigate.h"
#include "config.h"
#include "plan/worker.h"

typedef enum {
    SUITE,
    SHAPE,
    CASES,
    SEED,
    CASE,
    JSON,
    JUNIT,
    BASELINE,
    UPDATE_BASELINE,
    SKIPS,
    FLAKES,
    SHARD,
    RESUME,
    ISOLATE,
    WORKER,
    JOBS,
    TIMEOUT,
    TIME,
    CSV,
    OPTION_COUNT,
} option;
static const char *const option_names[] = {"suite",  "shape",    "cases",           "seed",  "case",    "json",
                                           "junit",  "baseline", "update-baseline", "skips", "flakes",  "shard",
                                           "resume", "isolate",  "worker",          "jobs",  "timeout", "time",
                                           "csv",    NULL};

struct assay_session {
    char *device;
    GPtrArray *kernels; /* of api_kernel */
    GArray *subjects;   /* the same, as test_subject */
    char *options[OPTION_COUNT];
    GString *report;
    bool misused;
};

const char *assay_version(void)
{
    return ASSAY_VERSION;
}

assay_session *assay_new(const char *device)
{
    assay_session *session = g_new0(assay_session, 1);
    session->device = g_strdup(device);
    session->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)api_kernel_free);
    session->subjects = g_array_new(false, false, sizeof(test_subject));
    session->report = g_string_new(NULL);
    return session;
}

void assay_free(assay_session *session)
{
    if (!session)
        return;
    for (int i = 0; i < OPTION_COUNT; i++)
        g_free(session->options[i]);
    g_array_unref(session->subjects);
    g_ptr_array_unref(session->kernels);
    g_string_free(session->report, true);
    g_free(session->device);
    g_free(session);
}

const char *assay_report(const assay_session *session)
{
    return session->report->str;
}

static assay_status report_error(assay_session *session, const GError *error)
{
    g_string_printf(session->report, "assay: %s\n", error->message);
    return error_is(error, ERROR_INPUT) ? ASSAY_BAD_USAGE : ASSAY_NOTHING_RAN;
}

static assay_status misuse(assay_session *session, const GError *error)
{
    session->misused = true;
    return report_error(session, error);
}

assay_status assay_register(assay_session *session, const char *op, const char *name, const char *declarations,
                            assay_callback *callback, void *user)
{
    g_autoptr(GError) error = NULL;
    api_kernel *k = api_kernel_new(op, name, declarations, callback, user, &error);
    if (!k)
        return misuse(session, error);
    test_subject s = api_kernel_subject(k, session->device, session->kernels->len);
    g_ptr_array_add(session->kernels, k);
    g_array_append_val(session->subjects, s);
    return ASSAY_HELD;
}

assay_status assay_set(assay_session *session, const char *option_name, const char *value)
{
    g_autoptr(GError) error = NULL;
    int index = text_choose("option", option_name ? option_name : "", option_names, &error);
    if (index < 0)
        return misuse(session, error);
    g_free(session->options[index]);
    session->options[index] = g_strdup(value);
    return ASSAY_HELD;
}

/* An option that is not set leaves its value as it is. */
static bool read_flag(const assay_session *session, option which, bool *value, GError **error)
{
    const char *text = session->options[which];
    return !text || text_boolean(option_names[which], text, value, error);
}

static bool read_count(const assay_session *session, option which, int64_t high, size_t *value, GError **error)
{
    int64_t number = (int64_t)*value;
    const char *text = session->options[which];
    if (text && !text_integer(option_names[which], text, 1, high, &number, error))
        return false;
    *value = (size_t)number;
    return true;
}

static bool read_seconds(const assay_session *session, option which, double *value, GError **error)
{
    const char *text = session->options[which];
    if (!text)
        return true;
    return text_real(option_names[which], text, value, error) &&
           (*value >= 0 || fail(error, ERROR_INPUT, "%s cannot be negative", option_names[which]));
}

/* `unused` ends with OPTION_COUNT. */
static bool refuse(const assay_session *session, const option *unused, const char *why, GError **error)
{
    for (; *unused != OPTION_COUNT; unused++)
        if (session->options[*unused])
            return fail(error, ERROR_INPUT, "the option %s %s", option_names[*unused], why);
    return true;
}

static bool read_workers(const assay_session *session, pool_options *workers, GError **error)
{
    bool isolated = session->options[WORKER] != NULL;
    if (!read_flag(session, ISOLATE, &isolated, error))
        return false;
    *workers = (pool_options){.timeout = -1, .program = session->options[WORKER], .in_process = !isolated};
    if (!isolated)
        return refuse(session, (option[]){WORKER, JOBS, TIMEOUT, RESUME, OPTION_COUNT}, "needs isolate = true", error);
    return read_count(session, JOBS, POOL_MAX_JOBS, &workers->jobs, error) &&
           read_seconds(session, TIMEOUT, &workers->timeout, error);
}

static bool check(const assay_session *session, const reporter *out, result_counts *counts, GError **error)
{
    char *const *given = session->options;
    g_autoptr(check_suite) suite = check_suite_load(given[SUITE], error);
    check_options o = {
        .subjects = session->subjects,
        .host = api_device(session->device),
        .suite = suite,
        .shape = given[SHAPE],
        .case_ids = given[CASE] ? (char *[]){given[CASE], NULL} : NULL,
        .conclusion = {.junit = given[JUNIT],
                       .baseline = given[BASELINE],
                       .skips = given[SKIPS],
                       .flakes = given[FLAKES]},
    };
    if (!suite || !read_count(session, CASES, INT32_MAX, &o.cases, error) || !text_seed(given[SEED], &o.seed, error))
        return false;
    if (!read_workers(session, &o.workers, error) || !read_flag(session, RESUME, &o.resume, error) ||
        !read_flag(session, UPDATE_BASELINE, &o.conclusion.update_baseline, error))
        return false;
    if (given[SHARD] && !check_read_shard(given[SHARD], &o.shard, error))
        return false;
    if (g_strcmp0(given[SEED], "random") == 0)
        check_resume_seed(&o, out);
    return check_run(&o, out, counts, error);
}

static bool bench(const assay_session *session, const reporter *out, result_counts *counts, GError **error)
{
    char *const *given = session->options;
    bench_options o = {
        .subjects = session->subjects,
        .shapes = given[SHAPE] ? (char *[]){given[SHAPE], NULL} : NULL,
        .time = BENCH_TIME,
        .csv = given[CSV],
    };
    if (session->subjects->len == 0)
        return fail(error, ERROR_UNSUPPORTED, "there is no kernel to time");
    if (!refuse(session, (option[]){CASE, SHARD, OPTION_COUNT}, "would narrow a check, and cannot narrow a benchmark",
                error))
        return false;
    if (!read_workers(session, &o.workers, error) || !read_seconds(session, TIME, &o.time, error) ||
        !text_seed(given[SEED], &o.seed, error))
        return false;
    return bench_run(&o, &(model_test_options){0}, out, counts, error);
}

static void keep_results(void *report_text, report_channel channel, const char *text)
{
    if (channel == REPORT_RESULTS)
        g_string_append(report_text, text);
}

typedef bool session_run(const assay_session *session, const reporter *out, result_counts *counts, GError **error);

static assay_status run_session(assay_session *session, session_run *run)
{
    if (session->misused)
        return ASSAY_BAD_USAGE;
    const reporter out = {
        .command_line = g_get_prgname(),
        .json = session->options[JSON],
        .show = keep_results,
        .context = g_string_truncate(session->report, 0),
    };
    result_counts counts;
    g_autoptr(GError) error = NULL;
    if (run(session, &out, &counts, &error) && pool_interrupted())
        error_set(&error, ERROR_UNSUPPORTED, "interrupted");
    pool_pass_on_signal();
    if (error)
        return report_error(session, error);
    if (counts.fail)
        return ASSAY_FAILED;
    return counts.pass + counts.known ? ASSAY_HELD : ASSAY_NOTHING_RAN;
}

assay_status assay_check(assay_session *session)
{
    return run_session(session, check);
}

assay_status assay_bench(assay_session *session)
{
    return run_session(session, bench);
}

int assay_serve(assay_session *session)
{
    static const plan_action *const actions[] = {&action_judge, &action_shrink, &action_time, NULL};
    g_autoptr(plan_worker) worker = worker_new(actions);
    for (guint i = 0; i < session->subjects->len; i++)
        worker_add_subject(worker, &g_array_index(session->subjects, test_subject, i));
    return pool_worker_run_spawned(worker_service(worker));
}
