/* Reads a manifest's sections. docs/manifest.md is the reference of the format. */
#pragma once

#include "kernel/manifest.h"

/* Fills a kernel from its first file. */
bool manifest_read(kernel *k, GError **error);
