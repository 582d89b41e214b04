/* What `assay new` writes: an op's plain example if it has one, else its portable kernel. */
#include "kernel/export.h"
#include "kernel/kernel.h"
#include "kernel/language.h"
#include "kernel/manifest.h"

static kernel *open_example(const op_def *op, const kernel_language *language)
{
    g_autofree char *path = g_strdup_printf("docs/examples/%s/%s.ini", op->name, language->word);
    return kernel_open(path, true, NULL);
}

static kernel *copy_portable(const op_def *op, const kernel_language *language)
{
    const GPtrArray *builtins = kernel_builtins(op);
    for (size_t i = 0; i < builtins->len; i++) {
        const kernel *k = builtins->pdata[i];
        if (k->language == language && (g_str_equal(k->name, "portable") || g_str_equal(k->name, "portable_cl")))
            return kernel_copy(k);
    }
    return NULL;
}

static GArray *lacking(const op_def *op, const kernel_language *language, GError **error)
{
    g_autoptr(GString) others = g_string_new(NULL);
    for (const op_def *const *other = op_table; *other; other++) {
        g_autoptr(kernel) example = open_example(*other, language);
        if (example)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", (*other)->name);
    }
    return fail_null(error, ERROR_INPUT, "there is no starter for %s in %s: take another language, or adapt that of %s",
                     op->name, language->title, others->str);
}

/* The copy is the user's own: it must not pass for the built-in kernel in results. */
static void rename_manifest(kernel_file *manifest)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(manifest->contents, &size);
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GRegex) ranking = g_regex_new("(?m)^(name|priority|suits) *=[^\\n]*\\n", G_REGEX_RAW, 0, NULL);
    g_autofree char *unnamed = g_regex_replace_literal(ranking, text, -1, 0, "", 0, NULL);
    GString *named = g_string_new(unnamed);
    g_string_replace(named, "[kernel]\n", "[kernel]\nname = mine\n", 1);
    g_bytes_unref(manifest->contents);
    manifest->contents = g_string_free_to_bytes(named);
}

GArray *kernel_starter(const op_def *op, const char *language_word, GError **error)
{
    const kernel_language *language = language_of_word(language_word, error);
    if (!language)
        return NULL;
    g_autoptr(kernel) k = open_example(op, language);
    if (!k)
        k = copy_portable(op, language);
    if (!k)
        return lacking(op, language, error);
    GArray *files = kernel_flatten(k, op->name);
    rename_manifest(&g_array_index(files, kernel_file, 0));
    return files;
}
