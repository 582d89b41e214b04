#include "mutate/catalogue.h"

#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/source.h"
#include "op/case.h"

static const char CATALOGUE[] = "suites/faults/catalogue.txt";

typedef struct {
    const char *path;
    char **line;
    GArray *faults;
    size_t file; /* that the next edit changes */
} reader;

GStrv mutate_read_lines(const char *path, const char *builtin, GError **error)
{
    g_autofree char *text = path ? file_read(path, NULL, error) : g_strdup((const char *)embedded_find(builtin)->data);
    if (text && !g_utf8_validate(text, -1, NULL))
        return fail_null(error, ERROR_INPUT, "%s is not UTF-8 text", path);
    GStrv lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++)
        g_strchomp(*line);
    return lines;
}

static void fault_clear(void *data)
{
    mutate_fault *fault = data;
    mutant_free(fault->mutant);
    kernel_free(fault->kernel);
    g_free(fault->case_id);
}

/* OP/NAME, or a manifest relative to the catalogue. */
static bool read_kernel(reader *r, mutate_fault *fault, char *value, GError **error)
{
    char *slash = strchr(value, '/');
    if (fault->kernel)
        return fail(error, ERROR_INPUT, "a fault has one kernel");
    r->file = 1;
    if (g_str_has_suffix(value, ".ini")) {
        g_autofree char *folder = g_path_get_dirname(r->path);
        g_autofree char *path = g_path_is_absolute(value) ? g_strdup(value) : g_build_filename(folder, value, NULL);
        fault->kernel = kernel_open(path, r->path == CATALOGUE, error);
        return fault->kernel != NULL;
    }
    if (!slash)
        return fail(error, ERROR_INPUT, "a kernel is written OP/NAME or FILE.ini, not '%s'", value);
    *slash = '\0';
    const op_def *op = op_find(value, error);
    g_autoptr(GPtrArray) found = op ? kernel_find(slash + 1, op, error) : NULL;
    fault->kernel = found ? kernel_copy(found->pdata[0]) : NULL;
    return fault->kernel != NULL;
}

static bool is_case_of(const kernel *k, const char *case_id, GError **error)
{
    op_case c;
    if (!op_case_parse(&c, case_id, error))
        return false;
    return c.shape.op == k->contract.op || fail(error, ERROR_INPUT, "that is a case of another op");
}

static bool read_file(reader *r, mutate_fault *fault, char *value, GError **error)
{
    for (r->file = 1; r->file < fault->kernel->files->len; r->file++) {
        g_autofree char *name = g_path_get_basename(g_array_index(fault->kernel->files, kernel_file, r->file).name);
        if (g_str_equal(name, value))
            return true;
    }
    return fail(error, ERROR_INPUT, "the kernel has no source called %s", value);
}

static bool read_key(reader *r, mutate_fault *fault, GError **error)
{
    enum { CLASS, STORY, KERNEL, CASE, SOURCE };
    static const char *const keys[] = {"class", "story", "kernel", "case", "file", NULL};
    g_auto(GStrv) parts = g_strsplit(*r->line, ":", 2);
    if (!parts[1])
        return fail(error, ERROR_INPUT, "expected [NAME], 'key: value' or '- text', not '%.60s'", *r->line);
    int key = text_choose("key", parts[0], keys, error);
    if (key < 0)
        return false;
    if (key > KERNEL && !fault->kernel)
        return fail(error, ERROR_INPUT, "'kernel' must come before '%s'", keys[key]);
    char *value = g_strstrip(parts[1]);
    if (key == KERNEL)
        return read_kernel(r, fault, value, error);
    if (key == SOURCE)
        return read_file(r, fault, value, error);
    char **texts[] = {[CLASS] = &fault->mutant->kind, [STORY] = &fault->mutant->story, [CASE] = &fault->case_id};
    g_free(*texts[key]);
    *texts[key] = g_strdup(value);
    return key != CASE || is_case_of(fault->kernel, value, error);
}

/* Joins the lines that start with a mark, and moves past them. */
static char *take_marked(char ***line, char mark)
{
    GString *text = g_string_new(NULL);
    for (; **line && ***line == mark; ++*line)
        g_string_append_printf(text, "%s\n", **line + 1 + strspn(**line + 1, " "));
    return g_strchomp(g_string_free(text, false));
}

/* Any run of white space matches any other, so that a source may be formatted anew. */
static bool read_edit(reader *r, mutate_fault *fault, GError **error)
{
    if (!fault->kernel || !source_is_text(fault->kernel))
        return fail(error, ERROR_INPUT, "an edit must follow a 'kernel' that has a source");
    char **after = r->line;
    g_autofree char *old = take_marked(&after, '-'), *new = take_marked(&after, '+');
    g_autofree char *escaped = g_regex_escape_string(old, -1), *text = source_text(fault->kernel, r->file);
    g_auto(GStrv) words = g_regex_split_simple("\\s+", escaped, G_REGEX_RAW, 0);
    g_autofree char *pattern = g_strjoinv("[\\s\\\\]+", words);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, error);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0, end = 0, count = 0;
    if (!regex)
        return false;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        count += g_match_info_fetch_pos(match, 0, &start, &end);
    if (count != 1)
        return fail(error, ERROR_INPUT, "the edit of %s matches %s in %d places, and must in one", fault->mutant->name,
                    source_path(fault->kernel, r->file), count);
    if (!mutant_add_edit(fault->mutant, (mutant_edit){.file = r->file, .start = start, .end = end, .text = new}))
        return fail(error, ERROR_INPUT, "two edits of %s overlap", fault->mutant->name);
    r->line = after - 1;
    return true;
}

static bool is_whole(const mutate_fault *fault, GError **error)
{
    return !fault || (fault->mutant->kind && fault->mutant->story && fault->mutant->edits->len) ||
           fail(error, ERROR_INPUT, "the fault %s, which ends here, needs a class, a story and an edit",
                fault->mutant->name);
}

static mutate_fault *last_fault(const reader *r)
{
    return r->faults->len ? &g_array_index(r->faults, mutate_fault, r->faults->len - 1) : NULL;
}

static bool read_heading(reader *r, GError **error)
{
    g_autofree char *name = g_strndup(*r->line + 1, strcspn(*r->line + 1, "]"));
    for (guint i = 0; i < r->faults->len; i++)
        if (g_str_equal(g_array_index(r->faults, mutate_fault, i).mutant->name, name))
            return fail(error, ERROR_INPUT, "there is already a fault called %s", name);
    g_array_append_val(r->faults, ((mutate_fault){.mutant = mutant_new(name, NULL, NULL)}));
    return true;
}

static bool read_line(reader *r, GError **error)
{
    mutate_fault *fault = last_fault(r);
    if (!**r->line || **r->line == '#')
        return true;
    if (**r->line == '[')
        return is_whole(fault, error) && read_heading(r, error);
    if (!fault)
        return fail(error, ERROR_INPUT, "a fault starts with its [NAME]");
    return (**r->line == '-' ? read_edit : read_key)(r, fault, error);
}

GArray *mutate_catalogue_load(const char *path, GError **error)
{
    g_auto(GStrv) lines = mutate_read_lines(path, CATALOGUE, error);
    if (!lines)
        return NULL;
    g_autoptr(GArray) faults = g_array_new(false, false, sizeof(mutate_fault));
    g_array_set_clear_func(faults, fault_clear);
    reader r = {.path = path ? path : CATALOGUE, .line = lines, .faults = faults};
    while (*r.line && read_line(&r, error))
        r.line++;
    if (!*r.line && is_whole(last_fault(&r), error))
        return g_steal_pointer(&faults);
    g_prefix_error(error, "%s:%td: ", r.path, r.line - lines + !!*r.line);
    return NULL;
}
