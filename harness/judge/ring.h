/* Many copies of the same bytes on a device, for a kernel to take in turn. */
#pragma once

#include "device/device.h"

typedef struct ring ring;

/* Each copy has `bytes`: the pattern, repeated. Only the pattern is uploaded; the device copies the rest. Both sizes
 * are multiples of 4. */
ring *ring_new(dev_device *device, const void *pattern, uint64_t pattern_bytes, uint64_t bytes, size_t copies,
               GError **error);
void ring_free(ring *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ring, ring_free)

size_t ring_count(const ring *r);
dev_span ring_span(const ring *r, size_t copy);
