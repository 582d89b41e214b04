#include "base/error.h"

void error_set(GError **error, error_code code, const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(ERROR_DOMAIN, (int)code, format, args));
    va_end(args);
}

bool error_is(const GError *error, error_code code)
{
    return g_error_matches(error, ERROR_DOMAIN, (int)code);
}
