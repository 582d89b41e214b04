/* What `assay tune` found on one device and driver: each kernel's fastest settings at each shape. It lies in the XDG
 * cache. A damaged file, one of another format, and an entry whose kernel has changed since are all ignored. */
#pragma once

#include "kernel/kernel.h"

typedef struct tuning tuning;

/* Never NULL: it may be empty. */
tuning *tuning_load(const dev_info *device);
void tuning_free(tuning *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tuning, tuning_free)

/* Replaces what is known of the kernel's family at a shape. `loose` has a bit for each variable in which other shapes
 * may differ and still take this entry, such as a length that grows with the cache; the nearest entry then wins. */
void tuning_record(tuning *t, const op_shape *shape, uint64_t loose, const kernel *winner, double seconds);

bool tuning_save(const tuning *t, GError **error);

/* For messages. */
const char *tuning_path(const tuning *t);

/* These two give a kernel that fits the shape and that the tuning keeps, or NULL. The first gives `k` with its stored
 * settings. The second gives the fastest built-in kernel; unless `like` is NULL, among those that can replace it. */
const kernel *tuning_variant(const tuning *t, const op_shape *shape, const kernel *k);
const kernel *tuning_best(const tuning *t, const op_shape *shape, const kernel *like);

/* Whether two kernels differ in their settings at most. */
bool tuning_same_family(const kernel *a, const kernel *b);

/* Whether two kernels take their operands in the same layouts, and declare the same roundings. */
bool tuning_interchangeable(const kernel *a, const kernel *b);
