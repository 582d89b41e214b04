/* Library code never prints or exits: it returns false or NULL and a GError of this domain. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN (g_quark_from_static_string("assay"))

typedef enum {
    ERROR_INPUT,       /* bad usage, a bad file, or a source that does not compile: exit 2 */
    ERROR_NO_DEVICE,   /* no such device, driver or library: exit 3 */
    ERROR_UNSUPPORTED, /* beyond a device's or kernel's features or limits: a skip, with this reason */
    ERROR_DEVICE,      /* the driver failed or the device was lost: a crash, exit 1 */
    ERROR_WRONG,       /* a kernel failed its check: exit 1 */
} error_code;

/* Sets *error, unless `error` is NULL, to one line without a final full stop. */
void error_set(GError **error, error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For `return fail(...)`. Macros, so that static analysis sees the value. */
#define fail(...) (error_set(__VA_ARGS__), error_false())
#define fail_null(...) (error_set(__VA_ARGS__), error_null())

static inline bool error_false(void)
{
    return false;
}

static inline void *error_null(void)
{
    return NULL;
}

bool error_is(const GError *error, error_code code);
