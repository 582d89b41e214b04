#include "base/child.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"

static void set_limit(int resource, uint64_t most)
{
    if (most)
        setrlimit(resource, &(struct rlimit){most, most});
}

/* Runs in the child. */
static void set_limits(void *data)
{
    const child_request *request = data;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    set_limit(RLIMIT_CPU, request->cpu_seconds);
    set_limit(RLIMIT_AS, request->memory_bytes);
    set_limit(RLIMIT_FSIZE, request->file_bytes);
    if (!request->deadline)
        return;
    gint64 left = MAX(request->deadline - g_get_monotonic_time(), 1);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {left / G_USEC_PER_SEC, left % G_USEC_PER_SEC}}, NULL);
}

static bool run_in(const char *folder, const child_request *request, child_result *result, GError **error)
{
    for (size_t i = 0; i < CHILD_MAX_INPUTS && request->inputs[i].name; i++) {
        g_autofree char *path = g_build_filename(folder, request->inputs[i].name, NULL);
        if (!file_write(path, request->inputs[i].data, request->inputs[i].size, error))
            return false;
    }
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(request->command, NULL, &words, &cause) ||
        !g_spawn_sync(folder, words, request->environment, G_SPAWN_SEARCH_PATH, set_limits, (void *)request,
                      &result->out, &result->err, &result->status, &cause))
        return fail(error, ERROR_NO_DEVICE, "%s", cause->message);
    if (!request->output || result->status != 0)
        return true;
    g_autofree char *path = g_build_filename(folder, request->output, NULL);
    size_t size = 0;
    char *contents = file_read(path, &size, error);
    result->output = contents ? g_bytes_new_take(contents, size) : NULL;
    return result->output != NULL;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

bool child_run(const child_request *request, child_result *result, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("assay-XXXXXX", NULL);
    if (!folder)
        return fail(error, ERROR_INPUT, "no folder can be made in %s", g_get_tmp_dir());
    bool ran = run_in(folder, request, result, error);
    remove_folder(folder);
    return ran;
}

void child_result_clear(child_result *result)
{
    g_free(result->out);
    g_free(result->err);
    g_bytes_unref(result->output);
}
