#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "config.h"

void *library_open(const char *const *names, const char *package, GError **error)
{
    const char *extras = g_getenv("ASSAY_EXTRAS");
    g_autofree char *cause = NULL;
    for (const char *const *name = names; *name; name++) {
        g_autofree char *path = g_build_filename(extras ? extras : ASSAY_EXTRAS, "lib", *name, NULL);
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
        g_free(cause);
        cause = g_strdup(dlerror());
    }
    return fail_null(error, ERROR_NO_DEVICE, "%s (install %s)", cause, package);
}

bool library_load(void *library, const char *prefix, const char *const *names, void *table, GError **error)
{
    for (size_t i = 0; library && names[i]; i++) {
        g_autofree char *symbol = g_strconcat(prefix, names[i], NULL);
        void *address = dlsym(library, symbol);
        if (!address)
            return fail(error, ERROR_NO_DEVICE, "%s", dlerror());
        memcpy((void **)table + i, &address, sizeof address);
    }
    return library != NULL;
}
