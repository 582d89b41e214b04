/* What `assay new` writes: an op's plain example if it has one, else its portable kernel. */
#include <string.h>

#include "kernel/recipe.h"
#include "kernel/scan.h"

static const struct {
    const char *title, *example, *portable;
} languages[] = {
    [KERNEL_GLSL] = {"GLSL", "glsl", "portable"},
    [KERNEL_OPENCL_C] = {"OpenCL C", "opencl", "portable_cl"},
    [KERNEL_WGSL] = {"WGSL", "wgsl"},
};

static kernel *open_example(const op_def *op, kernel_language language)
{
    g_autofree char *path = g_strdup_printf("docs/examples/%s/%s.ini", op->name, languages[language].example);
    return kernel_open(path, true, NULL);
}

static kernel *copy_portable(const op_def *op, kernel_language language)
{
    const GPtrArray *builtins = kernel_builtins(op);
    for (size_t i = 0; i < builtins->len; i++)
        if (g_strcmp0(((kernel *)builtins->pdata[i])->name, languages[language].portable) == 0)
            return kernel_copy(builtins->pdata[i]);
    return NULL;
}

static GArray *lacking(const op_def *op, kernel_language language, GError **error)
{
    g_autoptr(GString) others = g_string_new(NULL);
    for (const op_def *const *other = op_table; *other; other++) {
        g_autoptr(kernel) example = open_example(*other, language);
        if (example)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", (*other)->name);
    }
    return fail_null(error, ERROR_INPUT, "there is no starter for %s in %s: take another language, or adapt that of %s",
                     op->name, languages[language].title, others->str);
}

/* The copy is the user's own: it must not pass for the built-in kernel in results. */
static void rename_manifest(kernel_file *manifest)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(manifest->contents, &size);
    g_autofree char *text = g_strndup(data, size);
    g_autofree char *unnamed = scan_replace(text, "(?m)^(name|priority|suits) *=[^\\n]*\\n", "");
    char *named = scan_replace(unnamed, "(?m)^\\[kernel\\]\\n", "[kernel]\nname = mine\n");
    g_bytes_unref(manifest->contents);
    manifest->contents = g_bytes_new_take(named, strlen(named));
}

GArray *kernel_starter(const op_def *op, kernel_language language, GError **error)
{
    g_autoptr(kernel) k = open_example(op, language);
    if (!k)
        k = copy_portable(op, language);
    if (!k)
        return lacking(op, language, error);
    GArray *files = kernel_flatten(k, op->name);
    rename_manifest(&g_array_index(files, kernel_file, 0));
    return files;
}
