#include "sanitize/oclgrind.h"

#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "device/backend.h"
#include "kernel/program.h"
#include "sanitize/declarations.h"
#include "sanitize/oclgrind_images.h"
#include "sanitize/oclgrind_log.h"

enum { MOST_CPU_SECONDS = 4, NAN_BYTE = 0xFF, HUGE_BYTE = 0x7A };

/* An optimiser would add reads that the source lacks. One thread makes the reports the same in every run. */
static const char COMMAND[] = "oclgrind-kernel --num-threads 1 --local-mem-size 1048576 --constant-mem-size 134217728 "
                              "--max-wgsize 4096 --build-options '-cl-opt-disable -w'";

/* One run of a launch. */
typedef struct {
    gint64 deadline;
    bool seeks_races;
    size_t filled;       /* how many declarations are filled, counted through all the dispatches, */
    unsigned byte;       /* and with what */
    GPtrArray *declared; /* of text that names each: the run that seeks races lists them */
    size_t passed;       /* declarations of the dispatches so far */
} simulation;

static void add_argument(GString *script, const uint8_t *bytes, uint64_t size, bool dump)
{
    g_string_append_printf(script, "<size=%" G_GUINT64_FORMAT " uint%s>", size, dump ? " dump" : "");
    for (uint64_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        g_string_append_printf(script, " %u", word);
    }
    g_string_append_c(script, '\n');
}

static void add_value(GString *script, const dev_param *param, const uint8_t *bytes)
{
    if (param->type == DEV_PARAM_LOCAL_BYTES) {
        g_string_append_printf(script, "<size=%u>\n", MAX(*(const uint32_t *)bytes, 1));
        return;
    }
    g_string_append_printf(script, "<size=%u uchar>", param->size);
    for (uint32_t i = 0; i < param->size; i++)
        g_string_append_printf(script, " %u", bytes[i]);
    g_string_append_c(script, '\n');
}

static char *write_script(const host_dispatch *d)
{
    const uint32_t *local = d->program.local, *groups = d->command->groups;
    GString *script = g_string_new(NULL);
    g_string_printf(script, "source\n%s\n%u %u %u\n%u %u %u\n", d->program.entry, groups[0] * local[0],
                    groups[1] * local[1], groups[2] * local[2], local[0], local[1], local[2]);
    const dev_params *params = dev_inline_params(d->command->pipeline);
    for (size_t i = 0; i < d->program.n_slots + params->count; i++) {
        dev_argument_source source = dev_argument_at(params, d->program.n_slots, i);
        const host_binding *b = &d->bindings[source.slot];
        if (source.param)
            add_value(script, source.param, d->command->params + source.param->offset);
        else if (b->bytes)
            add_argument(script, b->bytes, b->size, b->is_written);
        else
            g_string_append(script, "<null>\n");
    }
    return g_string_free(script, false);
}

/* Oclgrind gives each argument memory of its own, so of two that share a buffer only the changed words count. */
static bool read_dumps(const host_dispatch *d, char *dump, GError **error)
{
    g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);
    for (size_t slot = 0; slot < d->program.n_slots; slot++)
        g_ptr_array_add(originals, g_memdup2(d->bindings[slot].bytes, d->bindings[slot].size));
    for (size_t slot = 0; slot < d->program.n_slots; slot++) {
        const host_binding *b = &d->bindings[slot];
        const uint32_t *before = originals->pdata[slot];
        for (uint64_t i = 0; b->is_written && i < b->size / sizeof *before; i++) {
            dump = strchr(dump, '=');
            if (!dump)
                return fail(error, ERROR_UNSUPPORTED, "Oclgrind does not run this kernel");
            uint32_t word = g_ascii_strtoull(dump + 1, &dump, 10);
            if (word != before[i])
                memcpy(b->bytes + i * sizeof word, &word, sizeof word);
        }
    }
    return true;
}

/* The `oclgrind` command, if assay runs under it, must not change what this one does. */
static GStrv plain_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    GStrv environment = g_get_environ();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "OCLGRIND_") || g_str_equal(*name, "LD_PRELOAD"))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

/* The result has the dumps in `out`, and the log in `err`. */
static bool simulate(const simulation *s, const host_dispatch *d, const char *text, const char *flags,
                     child_result *result, GError **error)
{
    g_autofree char *source = oclgrind_images_replace(text, d, error);
    if (!source)
        return false;
    g_autofree char *script = write_script(d), *command = g_strdup_printf("%s %s script", COMMAND, flags);
    g_auto(GStrv) environment = plain_environment();
    const child_request request = {
        .command = command,
        .environment = environment,
        .inputs = {{"source", source, strlen(source)}, {"script", script, strlen(script)}},
        .cpu_seconds = MOST_CPU_SECONDS,
        .deadline = s->deadline,
    };
    g_autoptr(GError) cause = NULL;
    if (!child_run(&request, result, &cause))
        return fail(error, ERROR_UNSUPPORTED, "%s",
                    error_is(cause, ERROR_NO_DEVICE) ? "there is no oclgrind-kernel on the PATH (install oclgrind)"
                                                     : cause->message);
    int status = result->status;
    if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGALRM))
        return fail(error, ERROR_UNSUPPORTED, "Oclgrind takes too long");
    if (strstr(result->err, "Build failure"))
        return fail(error, ERROR_UNSUPPORTED, "Oclgrind does not compile this kernel");
    return (status == 0 && !strstr(result->err, "FATAL ERROR")) ||
           fail(error, ERROR_UNSUPPORTED, "Oclgrind aborts on this kernel");
}

static bool seek_races(const simulation *s, const host_dispatch *d, child_result *result, GError **error)
{
    if (!simulate(s, d, d->program.data, "--data-races --max-errors 10000", result, error))
        return false;
    if (oclgrind_log_check(result->err, NULL, d, NULL))
        return !strstr(result->err, "suppressing further errors") ||
               fail(error, ERROR_UNSUPPORTED, "Oclgrind's log is full of reports that do not count");
    g_auto(child_result) uniform = {0};
    return simulate(s, d, d->program.data, "--data-races --uniform-writes --max-errors 100000", &uniform, error) &&
           oclgrind_log_check(result->err, uniform.err, d, error);
}

static GArray *find_unset_variables(const host_dispatch *d)
{
    GArray *found = declarations_find(d->program.data);
    const dev_pipeline *pipeline = d->command->pipeline;
    for (guint i = 0; i < pipeline->interface.arguments->len; i++) {
        const dev_argument *argument = &g_array_index(pipeline->interface.arguments, dev_argument, i);
        if (argument->passed != DEV_LOCAL_POINTER)
            continue;
        const dev_param *size = dev_argument_at(&d->program.params, d->program.n_slots, i).param;
        declarations_add_argument(found, d->program.data, d->program.entry, argument->name,
                                  *(const uint32_t *)(d->command->params + size->offset));
    }
    return found;
}

/* A run that fails here has failed in the search for races too, which says so. */
static void seek_overread(const simulation *s, const host_dispatch *d)
{
    host_dispatch tight = *d;
    for (host_binding *b = tight.bindings; b < tight.bindings + d->program.n_slots; b++) {
        b->size = MAX(b->size - b->slack, MIN(b->size, sizeof(uint32_t)));
        b->is_written = false;
    }
    g_auto(child_result) result = {0};
    if (!*d->overread && simulate(s, &tight, d->program.data, "--max-errors 20", &result, NULL))
        *d->overread = oclgrind_log_overread(result.err, d);
}

static bool run_dispatch(void *context, const host_dispatch *d, GError **error)
{
    simulation *s = context;
    g_autoptr(GArray) found = find_unset_variables(d);
    g_auto(child_result) result = {0};
    if (s->seeks_races) {
        for (guint i = 0; i < found->len; i++) {
            const declaration *each = &g_array_index(found, declaration, i);
            g_autofree char *place = program_place(&d->request, each->line);
            g_ptr_array_add(s->declared, g_strdup_printf("%s, which is declared at %s", each->name, place));
        }
        if (!seek_races(s, d, &result, error))
            return false;
        seek_overread(s, d);
        return read_dumps(d, result.out, error);
    }
    g_autofree char *source = declarations_fill(d->program.data, found, s->filled - MIN(s->filled, s->passed), s->byte);
    s->passed += found->len;
    return simulate(s, d, source, "--max-errors 1", &result, error) && read_dumps(d, result.out, error);
}

/* Sets *differs if filling the first `filled` declarations changes the outputs. */
static bool try_filling(host_launch *run, simulation s, GBytes *plain, bool *differs, GError **error)
{
    if (!host_launch_run(run, run_dispatch, &s, error)) {
        g_prefix_error(error, "no race was found, but in the search for unset variables ");
        return false;
    }
    g_autoptr(GBytes) outputs = host_launch_outputs(run);
    *differs = !g_bytes_equal(outputs, plain);
    return true;
}

/* Bisects for the first variable that matters. */
static bool blame_variable(host_launch *run, simulation s, GBytes *plain, GError **error)
{
    size_t harmless = 0, harmful = s.filled;
    bool differs = false;
    while (harmful - harmless > 1) {
        s.filled = (harmless + harmful) / 2;
        if (!try_filling(run, s, plain, &differs, error))
            return false;
        *(differs ? &harmful : &harmless) = s.filled;
    }
    s.filled = harmful;
    s.byte = 0;
    if (!try_filling(run, s, plain, &differs, error))
        return false;
    if (differs)
        return fail(error, ERROR_UNSUPPORTED, "no race was found, but Oclgrind's outputs vary from run to run");
    return fail(error, ERROR_WRONG, "that an output depends on a read of %s, and was never written",
                (char *)s.declared->pdata[harmful - 1]);
}

bool oclgrind_check(host_launch *run, gint64 deadline, GError **error)
{
    g_autoptr(GPtrArray) declared = g_ptr_array_new_with_free_func(g_free);
    simulation s = {.deadline = deadline, .seeks_races = true, .declared = declared};
    if (!host_launch_run(run, run_dispatch, &s, error))
        return false;
    g_autoptr(GBytes) plain = host_launch_outputs(run);
    s.seeks_races = false;
    s.filled = declared->len;
    static const unsigned bytes[] = {NAN_BYTE, HUGE_BYTE};
    for (size_t i = 0; s.filled && i < G_N_ELEMENTS(bytes); i++) {
        s.byte = bytes[i];
        bool differs = false;
        if (!try_filling(run, s, plain, &differs, error))
            return false;
        if (differs)
            return blame_variable(run, s, plain, error);
    }
    return true;
}
