#include "kernel/manifest.h"

#include <inttypes.h>

void *manifest_keep(kernel_manifest *manifest, void *memory)
{
    g_ptr_array_add(manifest->memory, memory);
    return memory;
}

int manifest_add_place(kernel *k, char *place)
{
    g_ptr_array_add(k->manifest->places, place);
    return -(int)k->manifest->places->len;
}

char *manifest_place(const kernel *k, int line)
{
    if (line < 0)
        return g_strdup(k->manifest->places->pdata[-line - 1]);
    return g_strdup_printf("%s:%d", g_array_index(k->files, kernel_file, 0).path, line);
}

bool manifest_blame(const kernel *k, int line, GError **error)
{
    g_autofree char *place = manifest_place(k, line);
    g_prefix_error(error, "%s: ", place);
    return false;
}

kernel_tunable *manifest_find_tunable(const kernel *k, const char *name)
{
    for (size_t i = 0; i < k->tunables->len; i++)
        if (g_str_equal(g_array_index(k->tunables, kernel_tunable, i).name, name))
            return &g_array_index(k->tunables, kernel_tunable, i);
    return NULL;
}

bool manifest_set_subgroup_size(kernel *k, int64_t size, GError **error)
{
    if (size < 0 || size > MAX_SUBGROUP_SIZE || (size & (size - 1)))
        return fail(error, ERROR_INPUT, "subgroup_size must be a power of two up to %d, not %" PRId64,
                    MAX_SUBGROUP_SIZE, size);
    k->subgroup_size = (uint32_t)size;
    return true;
}

int pass_overlap_slot(const pass *p)
{
    for (size_t slot = 0; slot < p->slots.count; slot++)
        if (p->bindings[slot].is_overlap)
            return (int)slot;
    return -1;
}

int pass_params_slot(const pass *p)
{
    for (size_t slot = 0; slot < p->slots.count; slot++)
        if (p->bindings[slot].kind == BIND_PARAMS)
            return (int)slot;
    return -1;
}
