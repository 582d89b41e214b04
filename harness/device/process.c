/* What a process must arrange for the drivers that it loads. */
#include <dlfcn.h>

#include "config.h"
#include "device/backend.h"

/* Mesa complains on standard error of a missing display, and of each GPU that it cannot drive. */
void dev_quieten_drivers(void)
{
    if (!g_getenv("MESA_VK_DEVICE_SELECT"))
        g_setenv("NODEVICE_SELECT", "1", false);
    g_setenv("EGL_LOG_LEVEL", "fatal", false);
}

#ifdef __SANITIZE_ADDRESS__
const char *__asan_default_options(void);
const char *__lsan_default_options(void);

/* The `oclgrind` command preloads its runtime, which then comes before the sanitizer's. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    /* Tracking the TLS of loaded libraries now and then crashes the search for leaks (GCC 12). */
    return "intercept_tls_get_addr=0:print_suppressions=0:suppressions='" ASSAY_LEAK_SUPPRESSIONS "'";
}

/* The loaders unload drivers. LeakSanitizer would then take all that their globals hold for leaks, of no known module.
 */
__attribute__((visibility("default"))) int dlclose(void *library G_GNUC_UNUSED)
{
    return 0;
}
#endif
