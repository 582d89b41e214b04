/* Makes a native manifest of a portable one. */
#include "kernel/portable.h"

#include <string.h>

#include "base/expr.h"
#include "kernel/language.h"
#include "kernel/manifest.h"
#include "kernel/rewrite.h"
#include "op/shape.h"

const portable_language portable_languages[] = {
    {.language = &language_glsl,
     .word = "glsl",
     .ending = ".comp",
     .suffix = "",
     .header = "#version 450",
     .prelude = "portable.glsl"},
    {.language = &language_opencl,
     .word = "opencl",
     .ending = ".cl",
     .suffix = "_cl",
     .prelude = "prelude.cl",
     .c_like = true},
    {0},
};

char *portable_include(const kernel *k, const char *name)
{
    static const char *const twinned[] = {"values.glsl",      "narrow.glsl", "weights.glsl",
                                          "matmul_step.glsl", "quads.glsl",  NULL};
    const portable_language *language = k->manifest->portable ? k->manifest->portable->language : NULL;
    if (!language || !language->c_like)
        return g_strdup(name);
    if (g_str_equal(name, "portable.glsl"))
        return g_strdup(language->prelude);
    if (g_strv_contains(twinned, name))
        return g_strdup_printf("%.*s%s", (int)strcspn(name, "."), name, language->ending);
    return g_strdup(name);
}

bool portable_is_prelude(const kernel *k, size_t file)
{
    const char *name = g_array_index(k->files, kernel_file, file).name;
    return k->manifest->portable && g_str_equal(name, k->manifest->portable->language->prelude);
}

/* The value of a key, with the lines that continue it, or NULL. */
static char *get(const GString *manifest, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("(?m)^%s = (\\N*(?:\\n +\\N*)*)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, manifest->str, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A new key goes after the source. NULL removes the key. */
static void set(GString *manifest, const char *key, const char *value)
{
    g_autofree char *old = get(manifest, key), *source = get(manifest, "source");
    g_autofree char *place = g_strdup_printf("\n%s = %s", old ? key : "source", old ? old : source);
    g_autofree char *line = g_strconcat(old ? "" : place, value ? "\n" : NULL, key, " = ", value, NULL);
    g_string_replace(manifest, place, line, 1);
}

static void append(GString *manifest, const char *key, const char *item)
{
    g_autofree char *old = get(manifest, key);
    g_autofree char *list = old ? g_strconcat(old, ", ", item, NULL) : g_strdup(item);
    set(manifest, key, list);
}

/* An item is a variable, or `name = expression`. Leaves the expressions in the manifest, and returns the names. */
static char *take_param_names(GString *manifest)
{
    g_autofree char *params = get(manifest, "params");
    g_auto(GStrv) items = expr_split(params ? params : "", ",");
    for (char **item = items; *item; item++) {
        char *equals = strstr(*item, " = ");
        if (!equals)
            continue;
        g_string_replace(manifest, *item, equals + strlen(" = "), 1);
        *equals = '\0';
    }
    return g_strjoinv(",", items);
}

static void specialize(GString *manifest, const char *variable, const portable_language *language)
{
    g_autofree char *macro = g_ascii_strup(variable, -1);
    g_autofree char *define = g_strconcat(macro, "=", variable, NULL);
    set(manifest, "specialize", NULL);
    if (language->c_like)
        append(manifest, "params", variable);
    else
        append(manifest, "defines", define);
}

static void shape_grid(GString *manifest, const portable_language *language)
{
    g_autofree char *groups = get(manifest, "groups"), *local = get(manifest, "local");
    if (local || language->c_like) {
        g_autofree char *define = g_strconcat("GROUP=", local ? local : "64", "u", NULL);
        append(manifest, "defines", define);
        set(manifest, "local", local ? local : "64");
    }
    if (groups && !language->c_like) {
        g_autofree char *folded = g_strdup_printf("min(%s, 65535), cdiv(%s, 65535)", groups, groups);
        set(manifest, "groups", folded);
    }
}

bool portable_adapt_manifest(kernel *k, const char *text, const portable_language *language, GError **error)
{
    g_autofree char *own_heading = g_strdup_printf("[portable %s]\n", language->word);
    const char *heading = g_str_has_prefix(text, own_heading) ? own_heading : "[portable]\n";
    if (!g_str_has_prefix(text, heading))
        return language == portable_languages || fail(error, ERROR_UNSUPPORTED, "it is for another language");

    /* Only the first section changes. */
    const char *next = strstr(text, "\n[");
    const char *rest = next ? next : "";
    GString *manifest = g_string_new_len(text, (gssize)(strlen(text) - strlen(rest)));
    g_string_replace(manifest, heading, "[kernel]\n", 1);
    portable_manifest *portable = manifest_keep(k->manifest, g_new0(portable_manifest, 1));
    portable->language = language;
    portable->specialized = manifest_keep(k->manifest, get(manifest, "specialize"));
    if (portable->specialized)
        specialize(manifest, portable->specialized, language);
    portable->params = manifest_keep(k->manifest, take_param_names(manifest));
    shape_grid(manifest, language);
    g_autofree char *op = get(manifest, "op"), *name = get(manifest, "name");
    if (language->c_like)
        set(manifest, "entry", op);
    g_autofree char *suffixed = g_strconcat(name ? name : k->manifest->name, language->suffix, NULL);
    set(manifest, "name", suffixed);
    g_string_append(manifest, rest);

    kernel_file *file = &g_array_index(k->files, kernel_file, 0);
    g_bytes_unref(file->contents);
    file->contents = g_string_free_to_bytes(manifest);
    k->manifest->portable = portable;
    return true;
}

const char *portable_param_type(const kernel *k, size_t index)
{
    return k->manifest->passes[0].params.at[index].kind == ITEM_INTEGER ? "uint" : "float";
}

char *portable_param_members(const kernel *k)
{
    g_auto(GStrv) names = g_strsplit(k->manifest->portable->params, ",", -1);
    GString *members = g_string_new("{" SOFT_NEWLINE);
    for (size_t i = 0; names[i] && i < k->manifest->passes[0].params.count; i++)
        g_string_append_printf(members, "    %s %s;" SOFT_NEWLINE, portable_param_type(k, i), names[i]);
    return g_string_free(g_string_append(members, "}"), false);
}

bool portable_fits(const kernel *k, const op_shape *shape, GError **error)
{
    bool unbounded = k->manifest->portable && k->manifest->portable->language->c_like; /* a GLSL binding is smaller */
    for (int i = 0; unbounded && i < (int)op_count_operands(shape->op); i++) {
        op_extent extent = op_shape_extent(shape, i);
        if (op_extent_end(&extent) / ref_formats[extent.type].block_bytes > UINT32_MAX)
            return fail(error, ERROR_UNSUPPORTED, "%s is too large for 32-bit indices", shape->op->operands[i].name);
    }
    return true;
}
