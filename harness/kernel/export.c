/* Writes a kernel into one folder. Files that lay in other folders move there, and the lines that name them follow. */
#include "kernel/export.h"

#include <string.h>

#include "base/file.h"
#include "kernel/kernel.h"
#include "kernel/manifest.h"
#include "kernel/portable.h"
#include "kernel/source.h"
#include "kernel/translate.h"

/* By file: its own name, with a number in front if that is taken. */
static GPtrArray *flat_names(const kernel *k, const char *stem)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < k->files->len; i++) {
        char *name = g_path_get_basename(g_array_index(k->files, kernel_file, i).name);
        if (stem && i < 2) {
            g_autofree char *own = name;
            name = g_strconcat(stem, strrchr(own, '.'), NULL);
        }
        while (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
            g_autofree char *taken = name;
            name = g_strdup_printf("%zu_%s", i, taken);
        }
        g_ptr_array_add(names, name);
    }
    return names;
}

static void replace_line(GStrv lines, int line, char *text)
{
    g_free(lines[line - 1]);
    lines[line - 1] = text;
}

static bool redirect_sources(const kernel *k, const GPtrArray *names, GStrv lines)
{
    bool changed = false;
    for (size_t i = 0; i < k->manifest->sections->len; i++) {
        const ini_entry *entry = ini_find(&g_array_index(k->manifest->sections, ini_section, i), "source");
        int file = entry ? source_find(k, 0, entry->value) : -1;
        if (file < 0 || g_str_equal(entry->value, names->pdata[file]))
            continue;
        const char *name = names->pdata[file];
        replace_line(lines, entry->line,
                     g_strdup_printf(strpbrk(name, ";#") ? "source = \"%s\"" : "source = %s", name));
        for (int line = entry->line + 1; line <= entry->last_line; line++)
            replace_line(lines, line, g_strdup(""));
        changed = true;
    }
    return changed;
}

static bool redirect_includes(const kernel *k, size_t index, const GPtrArray *names, GStrv lines)
{
    bool changed = false;
    g_auto(GStrv) code = source_code_lines(k, index);
    for (int i = 0; code[i]; i++) {
        g_autofree char *name = source_included(code[i]);
        int file = name ? source_find(k, index, name) : -1;
        if (file < 0 || g_str_equal(name, names->pdata[file]))
            continue;
        int start = (int)(strchr(code[i], '"') - code[i]) + 1;
        const char *rest = lines[i] + start + strlen(name);
        replace_line(lines, i + 1, g_strdup_printf("%.*s%s%s", start, lines[i], (char *)names->pdata[file], rest));
        changed = true;
    }
    return changed;
}

static GBytes *flat_contents(const kernel *k, size_t index, const GPtrArray *names)
{
    if (index > 0 && k->manifest->portable) {
        char *native = portable_native_source(k);
        return g_bytes_new_take(native, strlen(native));
    }
    g_autofree char *text = source_text(k, index);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool changed =
        index == 0 ? redirect_sources(k, names, lines) : source_is_text(k) && redirect_includes(k, index, names, lines);
    if (!changed)
        return g_bytes_ref(g_array_index(k->files, kernel_file, index).contents);
    char *joined = g_strjoinv("\n", lines);
    return g_bytes_new_take(joined, strlen(joined));
}

/* A portable kernel leaves as a native one. */
static void make_native(const kernel *k, GPtrArray *names)
{
    g_ptr_array_set_size(names, 2);
    g_autofree char *name = names->pdata[1];
    names->pdata[1] = g_strdup_printf("%.*s%s", (int)strcspn(name, "."), name, k->manifest->portable->language->ending);
}

GArray *kernel_flatten(const kernel *k, const char *stem)
{
    g_autoptr(GPtrArray) names = flat_names(k, stem);
    if (k->manifest->portable)
        make_native(k, names);
    GArray *files = source_files_new();
    for (size_t i = 0; i < names->len; i++) {
        kernel_file file = {g_strdup(names->pdata[i]), flat_contents(k, i, names)};
        g_array_append_val(files, file);
    }
    return files;
}

char *kernel_files_write(const GArray *files, const char *folder, GError **error)
{
    if (!file_make_folder(folder, error))
        return NULL;
    for (size_t i = files->len; i-- > 0;) { /* the manifest last, so that it never lacks its sources */
        const kernel_file *file = &g_array_index(files, kernel_file, i);
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        if (!file_write(path, g_bytes_get_data(file->contents, NULL), g_bytes_get_size(file->contents), error))
            return NULL;
    }
    return g_build_filename(folder, g_array_index(files, kernel_file, 0).name, NULL);
}

char *kernel_export(const kernel *k, const char *folder, GError **error)
{
    g_autoptr(GArray) files = kernel_flatten(k, NULL);
    return kernel_files_write(files, folder, error);
}
