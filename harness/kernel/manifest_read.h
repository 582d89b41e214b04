/* Reads a manifest's sections. docs/manifest.md is the reference of the format. */
#pragma once

#include "kernel/manifest.h"
#include "kernel/portable.h"

/* Fills a kernel from its first file. A portable manifest gives its kernel in `language`. */
bool manifest_read(kernel *k, const portable_language *language, GError **error);

/* Adds the pass of a section, which inherits from `head`, the [kernel] section. */
bool pass_read(kernel *k, const ini_section *section, const ini_section *head, GError **error);
extern const char *const pass_keys[];
