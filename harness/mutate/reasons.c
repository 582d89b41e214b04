#include "mutate/reasons.h"

#include "base/text.h"
#include "mutate/catalogue.h"

const char *const fate_names[] = {"caught",   "equivalent", "unseen",  "unreached",
                                  "survived", "invalid",    "skipped", NULL};

static const char REASONS[] = "suites/faults/survivors.txt";

static void reason_free(mutate_reason *reason)
{
    g_free(reason->text);
    g_strfreev(reason->kernels);
    g_ptr_array_unref(reason->mutants);
    g_free(reason);
}

static mutate_reason *read_reason(const char *heading, const char *line, bool builtin, GError **error)
{
    const char *const fates[] = {fate_names[FATE_EQUIVALENT], fate_names[FATE_UNSEEN], fate_names[FATE_UNREACHED],
                                 NULL};
    g_auto(GStrv) parts = g_strsplit(line, ":", 2);
    if (!heading || g_ascii_isspace(*line) || !parts[1] || !*g_strstrip(parts[1]))
        return fail_null(error, ERROR_INPUT, "expected [OP/KERNEL], then 'equivalent: REASON', then indented mutants");
    int fate = text_choose("kind of reason", parts[0], fates, error);
    if (fate < 0)
        return NULL;
    const mutate_reason reason = {
        .fate = FATE_EQUIVALENT + fate,
        .text = g_strdup(parts[1]),
        .kernels = g_strsplit_set(heading, "[], ", -1),
        .mutants = g_ptr_array_new_with_free_func(g_free),
        .builtin = builtin,
    };
    return g_memdup2(&reason, sizeof reason);
}

static bool read_file(GPtrArray *reasons, const char *path, GError **error)
{
    g_auto(GStrv) lines = mutate_read_lines(path, REASONS, error);
    const char *heading = NULL;
    mutate_reason *open = NULL;
    for (int i = 0; lines && lines[i]; i++) {
        if (*lines[i] == '[') {
            heading = lines[i];
            open = NULL;
        } else if (g_ascii_isspace(*lines[i]) && open) {
            g_ptr_array_add(open->mutants, g_strdup(g_strchug(lines[i])));
        } else if (*lines[i] && *lines[i] != '#') {
            open = read_reason(heading, lines[i], !path, error);
            if (!open) {
                g_prefix_error(error, "%s:%d: ", path ? path : REASONS, i + 1);
                return false;
            }
            g_ptr_array_add(reasons, open);
        }
    }
    return lines != NULL;
}

GPtrArray *mutate_reasons_load(char **paths, GError **error)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func((GDestroyNotify)reason_free);
    for (; paths && *paths; paths++)
        if (!read_file(reasons, *paths, error))
            return NULL;
    return read_file(reasons, NULL, error) ? g_steal_pointer(&reasons) : NULL;
}

const mutate_reason *mutate_reasons_find(const GPtrArray *reasons, const kernel *k, const char *mutant_name)
{
    g_autofree char *title = g_strconcat(k->contract.op->name, "/", k->name, NULL);
    for (guint i = 0; i < reasons->len; i++) {
        const mutate_reason *reason = reasons->pdata[i];
        for (char **pattern = reason->kernels; *pattern && (k->builtin || !reason->builtin); pattern++)
            if (g_pattern_match_simple(*pattern, title) &&
                g_ptr_array_find_with_equal_func(reason->mutants, mutant_name, g_str_equal, NULL))
                return reason;
    }
    return NULL;
}
