#include "kernel/draft.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "device/spirv.h"
#include "kernel/draft_text.h"
#include "kernel/expanded.h"
#include "kernel/guess.h"
#include "kernel/kernel.h"
#include "kernel/program.h"

static char *stem_of(const char *path)
{
    char *name = g_path_get_basename(path), *dot = strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    return name;
}

/* The way to a file from a folder. Both exist. */
static char *relative_path(const char *folder, const char *file)
{
    g_autofree char *home = g_path_get_dirname(file), *name = g_path_get_basename(file);
    g_autofree char *real_from = realpath(folder, NULL), *real_to = realpath(home, NULL);
    g_auto(GStrv) from = g_strsplit(real_from + 1, "/", -1), to = g_strsplit(real_to + 1, "/", -1);
    size_t shared = 0;
    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    if (!shared)
        return g_build_filename(real_to, name, NULL);
    GString *path = g_string_new(NULL);
    for (size_t i = shared; from[i]; i++)
        g_string_append(path, "../");
    for (size_t i = shared; to[i]; i++)
        g_string_append_printf(path, "%s/", to[i]);
    return g_string_free(g_string_append(path, name), false);
}

/* A kernel that stands for the shader, so that its includes and macros are handled as they will be later. Its
 * launch means nothing. */
static kernel *open_stand_in(const char *shader, const draft *d, GError **error)
{
    const op_def *op = d->op ? d->op : op_find("fill", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "[kernel]\nop = %s\nsource = \"%s\"\ndefines = %s\npreprocess = %d\n", op->name, shader,
                    d->defines, d->preprocess);
    g_string_append(text, "groups = 1\nlocal = 1\nbindings =");
    for (size_t i = 0; i < op_count_operands(op); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", op->operands[i].name);
    kernel *k = kernel_load_text("--from", text->str, error);
    if (!k && g_str_has_prefix((*error)->message, "--from:")) { /* its lines mean nothing either */
        char *cause = strchr((*error)->message, ' ') + 1;
        memmove((*error)->message, cause, strlen(cause) + 1);
    }
    return k;
}

/* Expressions in the macros count as 1, since there is no shape. */
static shader_sketch *read_sketch(const kernel *k, const char *entry, GError **error)
{
    static const dev_info any_device = {.api = DEV_VULKAN, .features = UINT32_MAX, .limits.spirv_version = SPIRV_1_5};
    pass_settings settings = {0};
    for (size_t i = 0; i < MAX_DEFINES; i++)
        settings.defines[i] = 1;
    const program_request request = {
        .kernel = k, .pass = k->manifest->passes, .settings = &settings, .device = &any_device};
    g_autoptr(GBytes) code = program_code(&request, error);
    if (!code && error_is(*error, ERROR_INPUT)) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strconcat(message, "\nIf it needs macros, give each with -D NAME=VALUE.", NULL);
    }
    if (!code)
        return NULL;
    dev_program description = {.code = k->language->code, .entry = entry};
    description.data = g_bytes_get_data(code, &description.size);
    g_autoptr(shader_sketch) sketch = sketch_new();
    if (k->language->sketch(&description, sketch, error))
        return g_steal_pointer(&sketch);
    g_autofree char *macros = program_macros(&request);
    if (k->language->is_binary)
        g_prefix_error(error, "%s: ", request_path(&request));
    else
        expanded_locate_error(k, request.pass, macros, error);
    return NULL;
}

/* Sets the draft's entry point too. */
static shader_sketch *read_shader(const draft_options *options, draft *d, GError **error)
{
    g_autoptr(kernel) k = open_stand_in(options->shader, d, error);
    d->entry = options->entry ? options->entry : "main";
    g_autoptr(shader_sketch) sketch = k ? read_sketch(k, d->entry, error) : NULL;
    if (sketch && sketch->interface.lacks_entry && sketch->interface.entries->len && !options->entry) {
        d->entry = sketch->interface.entries->pdata[0];
        sketch_free(sketch);
        sketch = read_sketch(k, d->entry, error);
    }
    if (!sketch)
        return NULL;
    if (dev_interface_check_entry(&sketch->interface, d->entry, error))
        return g_steal_pointer(&sketch);
    g_prefix_error(error, "%s: ", options->shader);
    return NULL;
}

static bool read_language(const char *shader, draft *d, GError **error)
{
    g_autoptr(GBytes) is_regular = file_map(shader, error);
    g_autofree char *text = is_regular ? file_read(shader, NULL, error) : NULL;
    d->language = text ? language_of_file(shader, text, error) : NULL;
    if (!d->language)
        return false;
    d->preprocess = d->language->preprocessed &&
                    g_regex_match_simple("^\\s*#\\s*(if|define)", text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return d->language->sketch ||
           fail(error, ERROR_INPUT, "%s: no manifest can be drafted for %s", shader, d->language->title);
}

static size_t count_gaps(const char *text)
{
    size_t count = 0;
    for (const char *at = strstr(text, MANIFEST_GAP); at; at = strstr(at + strlen(MANIFEST_GAP), MANIFEST_GAP))
        count++;
    return count;
}

char *kernel_write_draft(const draft_options *options, size_t *n_gaps, GError **error)
{
    g_autofree char *stem = stem_of(options->shader), *name = g_strconcat(stem, ".ini", NULL);
    g_autofree char *path = g_str_has_suffix(options->output, ".ini") ? g_strdup(options->output)
                                                                      : g_build_filename(options->output, name, NULL);
    struct stat status;
    if (lstat(path, &status) == 0)
        return fail_null(error, ERROR_INPUT, "%s exists already: choose another folder or name with -o", path);

    g_autofree char *defines = options->defines ? g_strjoinv(", ", options->defines) : g_strdup("");
    draft d = {.op = options->op, .defines = defines};
    g_autoptr(shader_sketch) sketch =
        read_language(options->shader, &d, error) ? read_shader(options, &d, error) : NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!sketch || !file_make_folder(folder, error))
        return NULL;
    g_autofree char *source = relative_path(folder, options->shader);
    d.sketch = sketch;
    d.source = source;
    d.op = d.op ? d.op : guess_op(d.entry);
    d.op = d.op ? d.op : guess_op(stem);
    g_autofree char *text = draft_text(&d);
    *n_gaps = count_gaps(text);
    return file_write(path, text, strlen(text), error) ? g_steal_pointer(&path) : NULL;
}
