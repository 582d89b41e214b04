/* Habits of a device's arithmetic (dev_habit). A source in Vulkan's GLSL gets a macro for each that a probe has shown,
 * and so can choose between a fast way and one that needs no more than the API promises. */
#pragma once

#include "kernel/types.h"

#define HABITS_PREFIX "ASSAY_PROBED_"

/* The most that a kernel could be told on a device: none, unless it names such a macro. */
uint32_t habits_hoped_for(const kernel *k, const dev_info *device);

/* Runs kernels/common/habits.comp. A probe that fails has shown nothing, and `habits` is then 0. */
bool habits_probe(dev_device *device, uint32_t *habits, GError **error);
