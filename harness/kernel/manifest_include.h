/* Merges a manifest with those that it includes. */
#pragma once

#include "kernel/manifest.h"

/* The sections of the kernel's first file, laid over those of each manifest that it includes. Every path in them is
 * relative to the first file, or absolute. What comes from another file has a line of manifest_add_place(). */
GArray *manifest_parse(kernel *k, GError **error);
