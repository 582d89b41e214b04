#include "base/ini.h"

#include <string.h>

#include "base/expr.h"
#include "base/text.h"

typedef struct {
    GArray *sections;
    ini_entry *open; /* the entry that the next line may continue */
    size_t open_indent;
    int line;
    bool allows_appends;
} reader;

static void entry_clear(void *data)
{
    ini_entry *entry = data;
    g_free(entry->key);
    g_free(entry->value);
}

static void section_clear(void *data)
{
    ini_section *section = data;
    g_free(section->name);
    g_array_unref(section->entries);
}

/* The quote that closes the one with which `text` starts, or NULL. */
static char *closing_quote(char *text)
{
    return *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
}

static char *unquote(char *text)
{
    char *close = closing_quote(g_strstrip(text));
    if (close && !close[1])
        *text = *close = ' ';
    return g_strstrip(text);
}

/* A comment starts with ; or # at the start or after a space, but not inside a quoted value. */
static char *drop_comment(char *text)
{
    char *close = closing_quote(g_strchug(text));
    for (char *at = close ? close : text; *at; at++)
        if ((*at == ';' || *at == '#') && (at == text || at - 1 == close || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            break;
        }
    return g_strchomp(text);
}

/* The = of "key = value", or NULL if the line has another form. */
static char *separator(const reader *r, char *line)
{
#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-\"'"
    bool in_params = r->sections->len && ini_is_params(&g_array_index(r->sections, ini_section, r->sections->len - 1));
    char *at = line + strspn(line, in_params ? KEY_CHARACTERS "*.[]" : KEY_CHARACTERS);
    if (at > line && *at == ',') /* a key may be a list of names */
        return separator(r, at + 1 + strspn(at + 1, " \t"));
    char *after = at + strspn(at, " \t");
    after += after[0] == '+';
    return at > line && after[0] == '=' && after[1] != '=' ? after : NULL;
}

/* Indentation alone does not decide, so that a stray space before "key = value" does no harm. */
static bool continues(const reader *r, char *line, size_t indent)
{
    if (!r->open || indent <= r->open_indent || *line == '[')
        return false;
    return !separator(r, line) || !*r->open->value || g_str_has_suffix(r->open->value, ",");
}

static bool read_heading(reader *r, char *line, GError **error)
{
    char *close = strchr(line, ']');
    if (!close || *drop_comment(close + 1))
        return fail(error, ERROR_INPUT, "a section's heading must stand alone, as in [kernel]");
    *close = '\0';
    ini_section section = {.name = g_ascii_strdown(unquote(line + 1), -1),
                           .line = r->line,
                           .entries = g_array_new(false, false, sizeof(ini_entry))};
    g_array_set_clear_func(section.entries, entry_clear);
    g_array_append_val(r->sections, section);
    r->open = NULL;
    return true;
}

static bool read_entry(reader *r, char *line, GError **error)
{
    char *equals = separator(r, line);
    bool appends = equals && equals[-1] == '+';
    if (!equals || (appends && !r->allows_appends))
        return fail(error, ERROR_INPUT, "expected 'key = value', not '%.60s'", line);
    *(appends ? equals - 1 : equals) = '\0';
    const char *key = unquote(line);
    if (!r->sections->len)
        return fail(error, ERROR_INPUT, "'%s' stands before any section: start with [kernel]", key);
    ini_section *section = &g_array_index(r->sections, ini_section, r->sections->len - 1);
    const ini_entry *earlier = ini_find(section, key);
    if (earlier)
        return fail(error, ERROR_INPUT, "'%s' was already set on line %d", key, earlier->line);
    ini_entry entry = {.key = g_strdup(key),
                       .value = g_strdup(unquote(drop_comment(equals + 1))),
                       .line = r->line,
                       .last_line = r->line,
                       .appends = appends};
    g_array_append_val(section->entries, entry);
    r->open = &g_array_index(section->entries, ini_entry, section->entries->len - 1);
    return true;
}

static bool read_line(reader *r, char *line, GError **error)
{
    size_t indent = strspn(line, " \t");
    g_strstrip(line);
    if (!*line || *line == ';' || *line == '#')
        return true;
    if (continues(r, line, indent)) {
        g_autofree char *start = r->open->value;
        r->open->value = unquote(g_strjoin(" ", start, drop_comment(line), NULL));
        r->open->last_line = r->line;
        return true;
    }
    r->open_indent = indent;
    return *line == '[' ? read_heading(r, line, error) : read_entry(r, line, error);
}

GArray *ini_sections_new(void)
{
    GArray *sections = g_array_new(false, false, sizeof(ini_section));
    g_array_set_clear_func(sections, section_clear);
    return sections;
}

static GArray *parse(const char *text, const char *path, bool allows_appends, GError **error)
{
    g_autoptr(GArray) sections = ini_sections_new();
    g_auto(GStrv) lines = g_strsplit(text + text_mark_length(text), "\n", -1);
    reader r = {.sections = sections, .allows_appends = allows_appends};
    for (r.line = 1; lines[r.line - 1]; r.line++)
        if (!read_line(&r, lines[r.line - 1], error)) {
            g_prefix_error(error, "%s:%d: ", path, r.line);
            return NULL;
        }
    return g_steal_pointer(&sections);
}

GArray *ini_parse(const char *text, const char *path, GError **error)
{
    return parse(text, path, false, error);
}

GArray *ini_parse_with_appends(const char *text, const char *path, GError **error)
{
    return parse(text, path, true, error);
}

bool ini_is_params(const ini_section *section)
{
    return g_str_has_prefix(section->name, "params") && strcspn(section->name, " \t") == strlen("params");
}

const ini_entry *ini_find(const ini_section *section, const char *key)
{
    for (size_t i = 0; i < section->entries->len; i++) {
        const ini_entry *entry = &g_array_index(section->entries, ini_entry, i);
        if ((ini_is_params(section) ? strcmp : g_ascii_strcasecmp)(entry->key, key) == 0)
            return entry;
    }
    return NULL;
}

GStrv ini_list(const char *value)
{
    GStrv items = expr_split(value, ",");
    for (char **item = items; *item; item++)
        unquote(*item);
    return items;
}
