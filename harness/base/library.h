/* Libraries that are loaded at run time, so that one binary starts wherever some are missing. */
#pragma once

#include "base/error.h"

/* Opens the first of the NULL-ended `names` that loads: from $ASSAY_EXTRAS/lib (default: the build's prefix of
 * extras), else by the loader's own search. It stays loaded. Fails with ERROR_NO_DEVICE, naming `package`. */
void *library_open(const char *const *names, const char *package, GError **error);

/* Stores a symbol's address in the function pointer at `slot`. Fails with ERROR_NO_DEVICE. */
bool library_symbol(void *library, const char *name, void *slot, GError **error);
