/* The binding `overlap`, with which a dispatch waits for the one before it by itself: kernels/common/overlap.glsl. It
 * holds the counter of that dispatch, and OVERLAP_STRIDE bytes further the kernel's own. */
#pragma once

#include "kernel/types.h"

enum { OVERLAP_STRIDE = 256, OVERLAP_BYTES = 2 * OVERLAP_STRIDE }; /* no Vulkan device asks for a wider alignment */
static const uint32_t OVERLAP_UNDONE = 1U << 30, OVERLAP_GAVE_UP = 1U << 31;

/* Fails with ERROR_UNSUPPORTED if the kernel has the setting overlap=1 and the device cannot follow it. */
bool overlap_fits(const kernel *k, const dev_info *device, GError **error);
