#include "mutate/reasons.h"

#include <string.h>

#include "base/text.h"
#include "mutate/catalogue.h"

static const char REASONS[] = "suites/faults/survivors.txt";

typedef struct {
    mutate_reason reason;
    GStrv kernels; /* patterns for OP/NAME */
    GPtrArray *mutants;
    bool builtin;
} entry;

struct mutate_reasons {
    GPtrArray *entries;
};

typedef struct {
    GPtrArray *entries;
    const char *heading;
    entry *open;
    bool builtin;
} reader;

static void entry_free(void *data)
{
    entry *e = data;
    g_free(e->reason.text);
    g_strfreev(e->kernels);
    g_ptr_array_unref(e->mutants);
    g_free(e);
}

static bool read_reason(reader *r, const char *line, GError **error)
{
    const char *const fates[] = {fate_names[FATE_EQUIVALENT], fate_names[FATE_UNSEEN], fate_names[FATE_UNREACHED],
                                 NULL};
    g_auto(GStrv) parts = g_strsplit(line, ":", 2);
    if (!r->heading || !parts[1] || !*g_strstrip(parts[1]))
        return fail(error, ERROR_INPUT, "expected [OP/KERNEL], then 'equivalent: REASON', then indented mutants");
    int fate = text_choose("kind of reason", parts[0], fates, error);
    if (fate < 0)
        return false;
    r->open = g_new(entry, 1);
    *r->open = (entry){
        .reason = {.fate = FATE_EQUIVALENT + fate, .text = g_strdup(parts[1])},
        .kernels = g_strsplit_set(r->heading, "[], ", -1),
        .mutants = g_ptr_array_new_with_free_func(g_free),
        .builtin = r->builtin,
    };
    g_ptr_array_add(r->entries, r->open);
    return true;
}

static bool read_line(reader *r, char *line, GError **error)
{
    if (*line == '[') {
        r->heading = line;
        r->open = NULL;
    } else if (g_ascii_isspace(*line) && r->open) {
        g_ptr_array_add(r->open->mutants, g_strdup(g_strchug(line)));
    } else if (*line && *line != '#') {
        return read_reason(r, g_ascii_isspace(*line) ? " " : line, error);
    }
    return true;
}

static bool read_file(GPtrArray *entries, const char *path, GError **error)
{
    g_auto(GStrv) lines = mutate_read_lines(path, REASONS, error);
    reader r = {.entries = entries, .builtin = !path};
    for (int i = 0; lines && lines[i]; i++)
        if (!read_line(&r, lines[i], error)) {
            g_prefix_error(error, "%s:%d: ", path ? path : REASONS, i + 1);
            return false;
        }
    return lines != NULL;
}

mutate_reasons *mutate_reasons_load(char **paths, GError **error)
{
    g_autoptr(mutate_reasons) reasons = g_new(mutate_reasons, 1);
    reasons->entries = g_ptr_array_new_with_free_func(entry_free);
    for (; paths && *paths; paths++)
        if (!read_file(reasons->entries, *paths, error))
            return NULL;
    return read_file(reasons->entries, NULL, error) ? g_steal_pointer(&reasons) : NULL;
}

void mutate_reasons_free(mutate_reasons *reasons)
{
    if (reasons)
        g_ptr_array_unref(reasons->entries);
    g_free(reasons);
}

const mutate_reason *mutate_reasons_find(const mutate_reasons *reasons, const kernel *k, const char *mutant_name)
{
    g_autofree char *title = g_strconcat(k->contract.op->name, "/", k->name, NULL);
    for (guint i = 0; i < reasons->entries->len; i++) {
        const entry *e = reasons->entries->pdata[i];
        for (char **pattern = e->kernels; *pattern && (k->builtin || !e->builtin); pattern++)
            if (g_pattern_match_simple(*pattern, title) &&
                g_ptr_array_find_with_equal_func(e->mutants, mutant_name, g_str_equal, NULL))
                return &e->reason;
    }
    return NULL;
}
