#include "result/reporter.h"

void report(const reporter *r, report_channel channel, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    r->show(r->context, channel, text);
}
