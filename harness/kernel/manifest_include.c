#include "kernel/manifest_include.h"

#include <string.h>

#include "base/file.h"
#include "kernel/source.h"

enum { MAX_INCLUDES = 64 };

/* A manifest that is being read. */
typedef struct open_manifest {
    const kernel_file *file;
    const struct open_manifest *includer;
} open_manifest;

typedef struct {
    kernel *kernel;
    int n_included;
} reader;

static bool is_key(const ini_entry *entry, const char *key)
{
    return g_ascii_strcasecmp(entry->key, key) == 0;
}

/* In the other sections the user chooses the keys. */
static bool has_fixed_keys(const ini_section *section)
{
    return g_str_equal(section->name, "kernel") || g_str_has_prefix(section->name, "pass") ||
           g_str_has_prefix(section->name, "portable");
}

/* Takes the value. */
static void set_value(ini_entry *entry, char *value)
{
    if (!g_str_equal(entry->value, value))
        entry->last_line = 0;
    g_free(entry->value);
    entry->value = value;
}

/* Makes the paths of an entry independent of the file that holds them. */
static bool anchor_paths(kernel *k, const kernel_file *file, ini_entry *entry, GError **error)
{
    bool is_list = is_key(entry, "include_dirs");
    bool is_op_file = is_key(entry, "op") && op_is_file(entry->value);
    if (!*entry->value || !(is_list || is_op_file || is_key(entry, "source") || is_key(entry, "prelude")))
        return true;
    g_auto(GStrv) paths = is_list ? ini_list(entry->value) : g_strdupv((char *[]){entry->value, NULL});
    for (char **path = paths; *path; path++) {
        char *name = source_name(k, file->name, *path, error);
        if (!name)
            return false;
        g_free(*path);
        *path = is_list ? g_strdup_printf("\"%s\"", name) : g_strdup(name);
        g_free(name);
    }
    set_value(entry, g_strjoinv(", ", paths));
    return true;
}

static void mark_as_included(kernel *k, const kernel_file *file, GArray *sections)
{
    for (size_t s = 0; s < sections->len; s++) {
        ini_section *section = ini_section_at(sections, s);
        section->line = manifest_add_place(k, g_strdup_printf("%s:%d", file->path, section->line));
        for (size_t i = 0; i < section->entries->len; i++) {
            ini_entry *entry = ini_entry_at(section, i);
            entry->line = manifest_add_place(k, g_strdup_printf("%s:%d", file->path, entry->line));
            entry->last_line = 0;
        }
    }
}

/* A fault in the whole may lie in either part, so its place names both. */
static void append_value(kernel *k, ini_entry *entry, const ini_entry *earlier)
{
    g_autofree char *own = manifest_place(k, entry->line), *other = manifest_place(k, earlier->line);
    entry->line = manifest_add_place(k, g_strdup_printf("%s, which adds to %s", own, other));
    entry->appends = earlier->appends;
    if (!*earlier->value || !*entry->value)
        set_value(entry, g_strconcat(earlier->value, entry->value, NULL));
    else
        set_value(entry,
                  g_strdup_printf(is_key(entry, "where") ? "(%s) && (%s)" : "%s, %s", earlier->value, entry->value));
}

/* Empties `top`. An entry that is set again keeps its position, since the order of tunables counts. */
static void lay_entries_over(kernel *k, ini_section *base, ini_section *top)
{
    base->line = top->line;
    for (size_t i = 0; i < top->entries->len; i++) {
        ini_entry *entry = ini_entry_at(top, i), *earlier = (ini_entry *)ini_find(base, entry->key);
        ini_entry replaced = earlier ? *earlier : (ini_entry){0};
        if (earlier && entry->appends)
            append_value(k, entry, earlier);
        if (earlier)
            *earlier = *entry;
        else
            g_array_append_val(base->entries, *entry);
        *entry = replaced;
    }
}

/* Each section of `top` joins one of the same name, or else comes last. */
static void lay_over(kernel *k, GArray *base, GArray *top)
{
    size_t n_earlier = base->len;
    g_autofree bool *joined = g_new0(bool, n_earlier + 1);
    for (size_t s = 0; s < top->len; s++) {
        ini_section *section = ini_section_at(top, s);
        size_t same = 0;
        while (same < n_earlier && (joined[same] || !g_str_equal(ini_section_at(base, same)->name, section->name)))
            same++;
        joined[same] = true;
        if (same < n_earlier) {
            lay_entries_over(k, ini_section_at(base, same), section);
        } else {
            ini_section moved = {.name = g_strdup(section->name), .line = section->line};
            moved.entries = g_array_ref(section->entries);
            g_array_append_val(base, moved);
        }
    }
}

static GArray *read_manifest(reader *r, const open_manifest *m, GError **error);

static bool may_include(reader *r, const open_manifest *includer, const kernel_file *file, GError **error)
{
    for (const open_manifest *m = includer; m; m = m->includer)
        if (g_str_equal(m->file->name, file->name) || file_is_same(m->file->path, file->path))
            return fail(error, ERROR_INPUT, "the includes go round in a circle, back to %s", m->file->path);
    r->n_included++;
    return r->n_included <= MAX_INCLUDES ||
           fail(error, ERROR_INPUT, "a manifest may include others %d times in all", MAX_INCLUDES);
}

static bool add_included(reader *r, const open_manifest *m, const ini_entry *entry, GArray *base, GError **error)
{
    g_auto(GStrv) paths = ini_list(entry->value);
    g_autoptr(GArray) files = source_files_new();
    for (size_t i = 0; paths[i]; i++) {
        g_autofree char *name = source_name(r->kernel, m->file->name, paths[i], error);
        if (!name || !source_read(r->kernel, name, files, error))
            return manifest_blame(r->kernel, entry->line, error);
        const open_manifest included = {.file = &g_array_index(files, kernel_file, i), .includer = m};
        if (!may_include(r, m, included.file, error))
            return manifest_blame(r->kernel, entry->line, error);
        g_autoptr(GArray) sections = read_manifest(r, &included, error);
        if (!sections)
            return false;
        lay_over(r->kernel, base, sections);
    }
    return true;
}

/* Reads into `base` what the section includes, and leaves no such key. */
static bool resolve_section(reader *r, const open_manifest *m, ini_section *section, GArray *base, GError **error)
{
    for (size_t i = 0; i < section->entries->len; i++)
        if (!anchor_paths(r->kernel, m->file, ini_entry_at(section, i), error))
            return manifest_blame(r->kernel, ini_entry_at(section, i)->line, error);
    const ini_entry *include = g_str_has_prefix(section->name, "pass") ? NULL : ini_find(section, "include");
    if (include && !add_included(r, m, include, base, error))
        return false;
    if (include)
        g_array_remove_index(section->entries, include - ini_entry_at(section, 0));
    return true;
}

static GArray *read_manifest(reader *r, const open_manifest *m, GError **error)
{
    g_autofree char *raw = source_file_text(m->file);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(GArray) own = ini_parse_with_appends(text, m->file->path, error), all = ini_sections_new();
    if (!own)
        return NULL;
    if (m->includer)
        mark_as_included(r->kernel, m->file, own);
    for (size_t s = 0; s < own->len; s++)
        if (has_fixed_keys(ini_section_at(own, s)) && !resolve_section(r, m, ini_section_at(own, s), all, error))
            return NULL;
    lay_over(r->kernel, all, own);
    return g_steal_pointer(&all);
}

/* A pass may add to what it takes from [kernel]. */
static void append_to_head(kernel *k, const GArray *sections)
{
    const ini_section *head = NULL;
    for (size_t s = 0; s < sections->len; s++)
        if (g_str_equal(ini_section_at(sections, s)->name, "kernel"))
            head = ini_section_at(sections, s);
    for (size_t s = 0; head && s < sections->len; s++) {
        const ini_section *section = ini_section_at(sections, s);
        for (size_t i = 0; g_str_has_prefix(section->name, "pass") && i < section->entries->len; i++) {
            ini_entry *entry = ini_entry_at(section, i);
            const ini_entry *inherited = ini_find(head, entry->key);
            if (entry->appends && inherited)
                append_value(k, entry, inherited);
        }
    }
}

GArray *manifest_parse(kernel *k, GError **error)
{
    const open_manifest first = {.file = &g_array_index(k->files, kernel_file, 0)};
    GArray *sections = read_manifest(&(reader){.kernel = k}, &first, error);
    if (sections)
        append_to_head(k, sections);
    return sections;
}
