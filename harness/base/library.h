/* Libraries that are loaded at run time, so that one binary starts wherever some are missing. */
#pragma once

#include "base/error.h"

/* Opens the first of the NULL-ended `names` that loads: from $ASSAY_EXTRAS/lib (default: the build's prefix of
 * extras), else by the loader's own search. It stays loaded. Fails with ERROR_NO_DEVICE, naming `package`. */
void *library_open(const char *const *names, const char *package, GError **error);

/* Fills a struct of function pointers from what library_open() returned, or fails with ERROR_NO_DEVICE. `names` are
 * those of its members, in order and NULL-ended, as LIBRARY_NAMES() makes them of a list macro. A symbol is the prefix
 * and such a name. */
bool library_load(void *library, const char *prefix, const char *const *names, void *table, GError **error);
#define LIBRARY_NAME(name) #name,
#define LIBRARY_NAMES(FUNCTIONS) ((const char *[]){FUNCTIONS(LIBRARY_NAME) NULL})
