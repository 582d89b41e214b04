#include "sanitize/compute_sanitizer.h"

#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/regex.h"
#include "device/backend.h"
#include "kernel/program.h"
#include "sanitize/lone_dispatch.h"

#define TOOL "compute-sanitizer"

/* Each instance takes a port, and every worker may have one. */
static const char FLAGS[] = "--error-exitcode 1 --print-limit 1 --show-backtrace device --max-connections 256";

/* Without padding, what strays from one buffer may lie in the next. */
static const char MEMCHECK[] = "memcheck --padding 4096 --report-api-errors no";

static const char FAULT[] = "^=+ ((?:Invalid|Out-of-range|Misaligned|Barrier error|Warpsync error).*)$";
static const char RACE[] = "Race reported between (\\w+) access at (.*)\\n(?:.*\\n)*?=+\\s+and (\\w+) access at (.*)";

static char *find_tool(void)
{
    const char *home = g_getenv("CUDA_HOME");
    g_autofree char *in_toolkit = g_build_filename(home ? home : "/usr/local/cuda", "bin", TOOL, NULL);
    char *on_path = g_find_program_in_path(TOOL);
    return on_path ? on_path : g_find_program_in_path(in_toolkit);
}

/* A program that only links the library has the command beside it, on the PATH. */
static char *find_assay(void)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    return own && g_str_has_suffix(own, "/assay") ? g_steal_pointer(&own) : g_find_program_in_path("assay");
}

static char *command_for(const char *tool, GError **error)
{
    g_autofree char *sanitizer = find_tool(), *assay = find_assay();
    if (!sanitizer)
        return fail_null(error, ERROR_UNSUPPORTED, "there is no " TOOL " on the PATH (install the CUDA toolkit)");
    if (!assay)
        return fail_null(error, ERROR_UNSUPPORTED, "there is no assay on the PATH, for " TOOL " to run");
    g_autofree char *first = g_shell_quote(sanitizer), *second = g_shell_quote(assay);
    return g_strdup_printf("%s %s --tool %s %s " LONE_DISPATCH_ARGUMENT, first, FLAGS, tool, second);
}

/* The first line of the source that a part of a report names. PTX has none. */
static char *place_in(const char *report, const host_dispatch *d)
{
    g_auto(GStrv) line = regex_find(LANGUAGE_SOURCE_NAME ":(\\d+)", report);
    return line ? program_place(&d->request, g_ascii_strtoull(line[1], NULL, 10)) : g_strdup(request_path(&d->request));
}

static bool check_log(const char *log, const host_dispatch *d, GError **error)
{
    g_auto(GStrv) race = regex_find(RACE, log), fault = regex_find(FAULT, log);
    if (race) {
        g_autofree char *first = place_in(race[2], d), *second = place_in(race[4], d);
        *race[1] = g_ascii_tolower(*race[1]);
        *race[3] = g_ascii_tolower(*race[3]);
        return fail(error, ERROR_WRONG, "a race in shared memory, between a %s at %s and a %s at %s", race[1], first,
                    race[3], second);
    }
    if (!fault)
        return true;
    g_autofree char *place = place_in(strstr(log, fault[0]), d);
    return fail(error, ERROR_WRONG, "a fault at %s: %s", place, fault[1]);
}

/* A run that found nothing counts only if the tool says that it watched all of it. */
static bool check_ending(const child_result *result, GError **error)
{
    if (result->output && strstr(result->out, "SUMMARY: 0 "))
        return true;
    if (WIFSIGNALED(result->status) && WTERMSIG(result->status) == SIGALRM)
        return fail(error, ERROR_UNSUPPORTED, TOOL " takes too long");
    g_auto(GStrv) own = regex_find("^=+ (?!COMPUTE-SANITIZER)(\\S.*)", result->out),
                  other = regex_find("(\\S.*)", result->err);
    return fail(error, ERROR_UNSUPPORTED, TOOL " fails: %s", other ? other[1] : own ? own[1] : "it gives no reason");
}

/* The result starts as zeros. */
static bool watch(const host_dispatch *d, const char *tool, bool is_tight, gint64 deadline, child_result *result,
                  GError **error)
{
    g_autofree char *command = command_for(tool, error);
    if (!command)
        return false;
    g_autoptr(GBytes) input = lone_dispatch_pack(d, is_tight, deadline);
    const child_request request = {
        .command = command,
        .inputs = {{LONE_DISPATCH_INPUT, g_bytes_get_data(input, NULL), g_bytes_get_size(input)}},
        .output = LONE_DISPATCH_OUTPUT,
        .deadline = deadline,
    };
    g_autoptr(GError) cause = NULL;
    if (!child_run(&request, result, &cause))
        return fail(error, ERROR_UNSUPPORTED, TOOL " fails: %s", cause->message);
    return check_log(result->out, d, error) && check_ending(result, error);
}

static bool passes(const host_dispatch *d, const char *tool, gint64 deadline, GError **error)
{
    g_auto(child_result) result = {0};
    return watch(d, tool, false, deadline, &result, error);
}

/* First on buffers that end with their operands. What strays only a little past them is a read at an edge, or a write
 * for the guard zones to find. */
static bool check_memory(const host_dispatch *d, gint64 deadline, child_result *result, bool *is_tight, GError **error)
{
    GError *cause = NULL;
    *is_tight = watch(d, MEMCHECK, true, deadline, result, &cause);
    if (*is_tight)
        return true;
    if (!error_is(cause, ERROR_WRONG) || !strstr(cause->message, "Invalid __global__")) {
        g_propagate_error(error, cause);
        return false;
    }
    if (!*d->overread && strstr(cause->message, "Invalid __global__ read")) {
        g_autofree char *place = place_in(result->out, d);
        *d->overread = g_strdup_printf("a read past the end of an operand, at %s", place);
    }
    g_error_free(cause);
    child_result_clear(result);
    *result = (child_result){0};
    return watch(d, MEMCHECK, false, deadline, result, error);
}

/* A process takes a second or more, so a tool runs only on a kernel that has what it watches. */
static bool run_dispatch(void *context, const host_dispatch *d, GError **error)
{
    gint64 deadline = *(const gint64 *)context;
    bool shares =
        d->command->pipeline->interface.shared_bytes || dev_params_local_bytes(&d->program.params, d->command->params);
    bool waits = strstr(d->program.data, "sync") || strstr(d->program.data, "bar");
    g_auto(child_result) result = {0};
    bool is_tight = false;
    if (!check_memory(d, deadline, &result, &is_tight, error))
        return false;
    if ((shares && !passes(d, "racecheck", deadline, error)) || (waits && !passes(d, "synccheck", deadline, error)))
        return false;
    lone_dispatch_take_back(d, is_tight, result.output);
    return true;
}

bool compute_sanitizer_check(host_launch *run, gint64 deadline, GError **error)
{
    return host_launch_run(run, run_dispatch, &deadline, error);
}
