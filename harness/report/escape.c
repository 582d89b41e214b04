#include "report/escape.h"

#include <stdbool.h>
#include <string.h>

static bool is_unsafe(gunichar c)
{
    bool turns_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_iscntrl(c) || turns_text || c == 0xFFFE || c == 0xFFFF;
}

static char *clean(const char *text, bool keep_lines)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(out, is_unsafe(c) && !(keep_lines && c == '\n') ? ' ' : c);
    }
    return g_string_free(out, false);
}

void escape_plain(GString *out, const char *text)
{
    g_autofree char *line = clean(text, false);
    g_string_append(out, line);
}

void escape_html(GString *out, const char *text)
{
    g_autofree char *lines = clean(text, true);
    g_autofree char *escaped = g_markup_escape_text(lines, -1);
    g_string_append(out, escaped);
}

void escape_markdown(GString *out, const char *text)
{
    g_autofree char *line = clean(text, false);
    for (const char *at = line; *at; at++) {
        bool inside_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (*at == '<')
            g_string_append(out, "&lt;");
        else if (strchr("\\`*[]>|~&#!@$", *at) || (*at == '_' && !inside_word))
            g_string_append_printf(out, "\\%c", *at);
        else
            g_string_append_c(out, *at);
    }
}

void escape_csv(GString *out, const char *text)
{
    g_autofree char *line = clean(text, false);
    char first = line[strspn(line, " ")];
    bool formula = first && strchr("=+-@", first), quoted = formula || strpbrk(line, ",;\"");
    g_string_append(out, formula ? "\"'" : quoted ? "\"" : "");
    for (const char *at = line; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append(out, quoted ? "\"" : "");
}
