#include "kernel/manifest.h"

#include <inttypes.h>
#include <string.h>

static char *stem(const char *path)
{
    g_autofree char *base = g_filename_display_basename(path);
    const char *dot = strrchr(base, '.');
    return g_strdelimit(g_strndup(base, dot && dot > base ? (size_t)(dot - base) : strlen(base)), ":,", '_');
}

kernel_manifest *manifest_new(const char *path)
{
    kernel_manifest *manifest = g_atomic_rc_box_new0(kernel_manifest);
    manifest->owned = g_ptr_array_new_with_free_func(g_free);
    manifest->shown_paths = g_ptr_array_new_with_free_func(g_free);
    manifest->path = manifest_keep(manifest, g_strdup(path));
    manifest->name = manifest_keep(manifest, stem(path));
    return manifest;
}

static void manifest_clear(void *data)
{
    kernel_manifest *manifest = data;
    g_ptr_array_unref(manifest->shown_paths);
    g_ptr_array_unref(manifest->owned);
    g_clear_pointer(&manifest->sections, g_array_unref);
}

void manifest_release(kernel_manifest *manifest)
{
    g_atomic_rc_box_release_full(manifest, manifest_clear);
}

void *manifest_keep(kernel_manifest *manifest, void *memory)
{
    g_ptr_array_add(manifest->owned, memory);
    return memory;
}

bool manifest_blame(const kernel *k, int line, GError **error)
{
    g_prefix_error(error, "%s:%d: ", (char *)k->manifest->shown_paths->pdata[0], line);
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

int pass_params_slot(const pass *p)
{
    for (size_t slot = 0; slot < p->slots.count; slot++)
        if (p->bindings[slot].kind == BIND_PARAMS)
            return (int)slot;
    return -1;
}
