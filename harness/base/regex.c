#include "base/regex.h"

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
}

GStrv regex_find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

char *regex_replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}
