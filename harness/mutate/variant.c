#include "mutate/variant.h"

#include <unistd.h>

#include "base/file.h"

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
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < variants->len; i++) {
        g_autoptr(GBytes) module = kernel_variant_compile(&g_array_index(variants, kernel_variant, i), k, device);
        g_autoptr(GBytes) optimised = module ? optimise(module) : NULL;
        if (!optimised)
            return NULL;
        g_checksum_update(sum, g_bytes_get_data(optimised, NULL), (gssize)g_bytes_get_size(optimised));
    }
    return g_strdup(g_checksum_get_string(sum));
}
