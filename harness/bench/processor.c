#include "bench/processor.h"

#include <stdbool.h>

#include "base/regex.h"

static const char *const NUMBERS[] = {"cpu family", "model", "CPU implementer", "CPU part"};

/* NULL if no line has this key. */
static char *value_of(const char *cpuinfo, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("^%s[ \t]*: *(.+)$", key);
    g_auto(GStrv) line = regex_find(pattern, cpuinfo);
    return line ? g_strdup(g_strchomp(line[1])) : NULL;
}

char *processor_name_in(const char *cpuinfo)
{
    g_autofree char *name = value_of(cpuinfo, "model name");
    GString *text = g_string_new(name ? name : "unnamed");
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++) {
        g_autofree char *number = value_of(cpuinfo, NUMBERS[i]);
        if (!number)
            continue;
        g_string_append_printf(text, "%s%s %s", count ? ", " : " (", NUMBERS[i], number);
        count++;
    }
    if (count)
        g_string_append_c(text, ')');
    return g_string_free(text, false);
}

char *processor_name(void)
{
    g_autofree char *cpuinfo = NULL;
    return processor_name_in(g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL) ? cpuinfo : "");
}
