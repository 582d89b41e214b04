#include "mutate/variant.h"

#include <unistd.h>

#include "base/file.h"
#include "kernel/glsl.h"
#include "kernel/program.h"
#include "kernel/unit.h"

static void variant_clear(void *variant)
{
    g_free(((mutate_variant *)variant)->macros);
}

GArray *mutate_variants_new(void)
{
    GArray *variants = g_array_new(false, false, sizeof(mutate_variant));
    g_array_set_clear_func(variants, variant_clear);
    return variants;
}

static void add_once(GArray *variants, mutate_variant v)
{
    for (guint i = 0; i < variants->len; i++) {
        const mutate_variant *known = &g_array_index(variants, mutate_variant, i);
        if (known->source == v.source && g_str_equal(known->entry, v.entry) && g_str_equal(known->macros, v.macros)) {
            variant_clear(&v);
            return;
        }
    }
    g_array_append_val(variants, v);
}

void mutate_variants_add(GArray *variants, const kernel *k, const dev_info *device, const op_shape *shape)
{
    for (const pass *p = k->recipe->passes; p < k->recipe->passes + k->recipe->n_passes; p++) {
        pass_values values;
        if (fit_pass(p, &(term_scope){k, device, shape}, &values, NULL) && values.runs)
            add_once(variants, (mutate_variant){p->source, k->recipe->portable ? "main" : p->entry,
                                                program_macros(&(program_request){k, p, &values.settings, device})});
    }
}

static GBytes *optimise(GBytes *module)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("assay-XXXXXX.spv", &path, NULL), status = -1;
    if (file < 0)
        return NULL;
    close(file);
    const char *command[] = {"spirv-opt", "--strip-debug", "-O", "--compact-ids", path, "-o", path, NULL};
    if (file_write(path, g_bytes_get_data(module, NULL), g_bytes_get_size(module), NULL))
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                     NULL, &status, NULL);
    GBytes *optimised = status == 0 ? file_map(path, NULL) : NULL;
    unlink(path);
    return optimised;
}

char *mutate_variants_digest(const GArray *variants, const kernel *k, const dev_info *device)
{
    if (k->language != KERNEL_GLSL)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < variants->len; i++) {
        const mutate_variant *v = &g_array_index(variants, mutate_variant, i);
        g_autoptr(unit) u = unit_new(k, v->source, v->macros, 0);
        g_autoptr(GBytes) module = glsl_compile(u->text->str, UNIT_NAME, program_spirv_target(device), NULL);
        g_autoptr(GBytes) optimised = module ? optimise(module) : NULL;
        if (!optimised)
            return NULL;
        g_checksum_update(sum, g_bytes_get_data(optimised, NULL), (gssize)g_bytes_get_size(optimised));
    }
    return g_strdup(g_checksum_get_string(sum));
}
