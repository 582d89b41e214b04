#include "kernel/overlap.h"

#include "kernel/manifest.h"

bool overlap_fits(const kernel *k, const dev_info *device, GError **error)
{
    if (!k->overlaps)
        return true;
    if (device->api != DEV_VULKAN)
        return fail(error, ERROR_UNSUPPORTED, "only on Vulkan can dispatches overlap");
    for (size_t i = 0; i < k->manifest->n_passes; i++)
        if (k->manifest->passes[i].slots.count > device->limits.bindings)
            return fail(error, ERROR_UNSUPPORTED, "to overlap it needs %zu bindings, and the device has %u",
                        k->manifest->passes[i].slots.count, device->limits.bindings);
    return true;
}
