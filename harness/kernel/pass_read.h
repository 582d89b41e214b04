/* Reads the keys that describe one dispatch. */
#pragma once

#include "kernel/manifest.h"

extern const char *const pass_keys[];

/* Adds the pass of a section, which inherits from `head`, the [kernel] section. */
bool pass_read(kernel *k, const ini_section *section, const ini_section *head, GError **error);
