/* Finds and reads a kernel's files: on the disk, or among the embedded ones. */
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/embedded.h"
#include "kernel/portable.h"

enum { MAX_FILES = 256, MAX_FILE_BYTES = 16 << 20 };

static const kernel_file *file_at(const kernel *k, size_t index)
{
    return &g_array_index(k->files, kernel_file, index);
}

/* The path of `name` from the folder of the file `from`, without the steps that cancel. */
static char *beside(const char *from, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(from);
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    g_autofree char **kept = g_new0(char *, g_strv_length(steps) + 1);
    size_t count = 0;
    for (char **step = steps; *step; step++)
        if (g_str_equal(*step, "..") && count && *kept[count - 1] && !g_str_equal(kept[count - 1], ".."))
            kept[--count] = NULL;
        else if (!g_str_equal(*step, ".") && (**step || step == steps))
            kept[count++] = *step;
    return g_strjoinv("/", kept);
}

static GBytes *read_embedded(const char *path, char **shown)
{
    for (const embedded_file *file = embedded_files; file->path; file++)
        if (g_str_equal(file->path, path)) {
            *shown = g_strdup(path);
            return g_bytes_new_static(file->data, file->size);
        }
    return NULL;
}

static GBytes *read_disk(const char *path, char **shown, GError **error)
{
    g_autoptr(GBytes) map = file_map(path, error);
    if (!map)
        return NULL;
    if (g_bytes_get_size(map) > MAX_FILE_BYTES)
        return fail_null(error, ERROR_INPUT, "%s is too large to be part of a kernel", path);
    size_t size = 0;
    char *contents = file_read(path, &size, error);
    if (!contents)
        return NULL;
    *shown = g_strdup(path);
    return g_bytes_new_take(contents, size);
}

/* `name` is relative to the manifest's folder. */
static GBytes *read_file(const kernel *k, const char *name, char **shown, GError **error)
{
    const char *manifest = k->recipe->path;
    if (k->builtin) {
        g_autofree char *path = beside(manifest, name);
        GBytes *contents = read_embedded(path, shown);
        return contents ? contents : fail_null(error, ERROR_INPUT, "there is no %s", path);
    }
    /* The system must follow "..", since the folder may be a link. */
    g_autofree char *folder = g_path_get_dirname(manifest);
    bool whole = g_path_is_absolute(name) || !strchr(manifest, '/');
    g_autofree char *path = whole ? g_strdup(name) : g_build_filename(folder, name, NULL);
    return read_disk(path, shown, error);
}

static GBytes *read_common(const char *name, char **shown)
{
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *path = g_strconcat("kernels/common/", base, NULL);
    return read_embedded(path, shown);
}

static void append(kernel *k, const char *name, GBytes *contents, char *shown)
{
    kernel_file file = {g_strdup(name), contents};
    g_array_append_val(k->files, file);
    g_ptr_array_add(k->recipe->shown_paths, shown);
}

bool source_add_manifest(kernel *k, GError **error)
{
    g_autofree char *name = g_path_get_basename(k->recipe->path);
    char *shown = NULL;
    GBytes *contents = read_file(k, name, &shown, error);
    if (contents)
        append(k, name, contents, shown);
    return contents;
}

int source_find(const kernel *k, size_t from, const char *name)
{
    g_autofree char *twin = portable_include(k, name);
    g_autofree char *path = beside(file_at(k, from)->name, twin);
    for (size_t i = 1; i < k->files->len; i++)
        if (g_str_equal(file_at(k, i)->name, path))
            return (int)i;
    return -1;
}

int source_add(kernel *k, size_t from, const char *name, GError **error)
{
    int index = source_find(k, from, name);
    if (index >= 0)
        return index;
    g_autofree char *twin = portable_include(k, name);
    g_autofree char *path = beside(file_at(k, from)->name, twin);
    g_autoptr(GError) cause = NULL;
    char *shown = NULL;
    GBytes *contents = k->files->len < MAX_FILES ? read_file(k, path, &shown, &cause)
                                                 : fail_null(&cause, ERROR_INPUT, "too many files are included");
    if (!contents && from > 0 && k->files->len < MAX_FILES)
        contents = read_common(twin, &shown);
    if (!contents) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return -1;
    }
    append(k, path, contents, shown);
    return (int)k->files->len - 1;
}

bool source_add_includes(kernel *k, GError **error)
{
    for (size_t file = 1; k->language != KERNEL_SPIRV && file < k->files->len; file++) {
        g_auto(GStrv) lines = source_code_lines(k, file);
        for (int i = 0; lines[i]; i++) {
            g_autofree char *name = source_included(lines[i]);
            if (name && source_add(k, file, name, error) < 0) {
                g_prefix_error(error, "%s:%d: ", (char *)k->recipe->shown_paths->pdata[file], i + 1);
                return false;
            }
        }
    }
    return true;
}

char *source_text(const kernel *k, size_t index)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(file_at(k, index)->contents, &size);
    g_autofree char *converted = NULL;
    if (size >= 2 && (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0)) {
        converted = g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
        data = converted;
    }
    GString *text = g_string_sized_new(size);
    for (size_t i = 0; data && i < size; i++)
        if (data[i] != '\r')
            g_string_append_c(text, data[i]);
        else if (i + 1 == size || data[i + 1] != '\n')
            g_string_append_c(text, '\n');
    g_string_erase(text, 0, (gssize)text_mark_length(text->str));
    g_string_replace(text, "\xC2\xA0", " ", 0); /* the no-break spaces of text copied from a web page */
    return g_string_free(text, false);
}

static char *block_comment_end(char *at, bool nested)
{
    int depth = 0;
    while (*at) {
        bool opens = (nested || !depth) && at[0] == '/' && at[1] == '*', closes = at[0] == '*' && at[1] == '/';
        depth += opens - closes;
        at += opens || closes ? 2 : 1;
        if (!depth)
            break;
    }
    return at;
}

char *source_blank_comments(char *text, bool nested)
{
    for (char *at = text; *at;) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            for (const char *end = at[1] == '/' ? at + strcspn(at, "\n") : block_comment_end(at, nested); at < end;
                 at++)
                if (*at != '\n' && (nested || *at != '\\' || at[1] != '\n')) /* a macro may go on through a comment */
                    *at = ' ';
        } else if (*at++ == '"') {
            at += strcspn(at, "\"\n");
            at += *at == '"';
        }
    }
    return text;
}

GStrv source_code_lines(const kernel *k, size_t index)
{
    g_autofree char *text = source_blank_comments(source_text(k, index), k->language == KERNEL_WGSL);
    return g_strsplit(text, "\n", -1);
}

const char *source_directive(const char *line, const char *word)
{
    line += strspn(line, " \t");
    if (*line++ != '#')
        return NULL;
    line += strspn(line, " \t");
    if (!g_str_has_prefix(line, word) || g_ascii_isalnum(line[strlen(word)]))
        return NULL;
    line += strlen(word);
    return line + strspn(line, " \t");
}

char *source_included(const char *line)
{
    const char *open = source_directive(line, "include");
    const char *close = open && *open == '"' ? strchr(open + 1, '"') : NULL;
    return close ? g_strndup(open + 1, close - open - 1) : NULL;
}

static bool is_es(const kernel *k, size_t index)
{
    g_auto(GStrv) lines = source_code_lines(k, index);
    for (char **line = lines; *line; line++)
        if (source_directive(*line, "version"))
            return g_str_has_suffix(g_strchomp(*line), "es");
    return false;
}

bool source_language(const kernel *k, size_t index, kernel_language *language, GError **error)
{
    static const struct {
        const char *ending;
        kernel_language language;
    } endings[] = {{".comp", KERNEL_GLSL},
                   {".glsl", KERNEL_GLSL},
                   {".spv", KERNEL_SPIRV},
                   {".cl", KERNEL_OPENCL_C},
                   {".wgsl", KERNEL_WGSL}};
    if (k->recipe->portable) {
        *language = k->recipe->portable->language->language;
        return true;
    }
    g_autofree char *name = g_ascii_strdown(file_at(k, index)->name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i].ending)) {
            *language = endings[i].language == KERNEL_GLSL && is_es(k, index) ? KERNEL_GLSL_ES : endings[i].language;
            return true;
        }
    return fail(error, ERROR_INPUT, "cannot tell the language of %s: it must end in .comp, .glsl, .spv, .cl or .wgsl",
                file_at(k, index)->name);
}
