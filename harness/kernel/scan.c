#include "kernel/scan.h"

#include <string.h>

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
}

GStrv scan_groups(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

bool scan_matches(const char *text, const char *pattern)
{
    g_auto(GStrv) groups = scan_groups(text, pattern);
    return groups;
}

char *scan_capture(const char *text, const char *pattern)
{
    g_auto(GStrv) groups = scan_groups(text, pattern);
    return groups ? g_strdup(groups[1]) : NULL;
}

char *scan_replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);
    char *replaced = g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
    return replaced ? replaced : g_strdup(text);
}

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

bool scan_mentions(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at++)
        if ((at == text || (!is_word_part(at[-1]) && at[-1] != '.')) && !is_word_part(at[strlen(name)]))
            return true;
    return false;
}

static int64_t literal(const char *text)
{
    g_autofree char *digits = scan_capture(text, "^\\s*(?:[iu]32)?\\(?\\s*([1-9]\\d{0,8}|0)[uUi]?\\s*\\)?\\s*$");
    return digits ? g_ascii_strtoll(digits, NULL, 10) : -1;
}

int64_t scan_number(const scan *s, const char *text)
{
    g_autofree char *name = scan_capture(text, "^\\s*([A-Za-z_]\\w*)\\s*$");
    if (!name)
        return literal(text);
    g_autofree char *pattern =
        g_strdup_printf("(?|#\\s*define\\s+%s\\b([^\\n]*)|(?:^|\\n)const\\b[^=;]*\\b%s\\b[^=;]*=([^;]*))", name, name);
    g_autofree char *value = scan_capture(s->always, pattern);
    return value && !scan_matches(s->always, "#\\s*undef") ? literal(value) : -1;
}

/* Returns the text with each line that is set aside turned into a # and spaces, so that positions stay. */
static char *set_aside(scan *s, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *always = g_string_new(NULL), *aside = g_string_new(NULL);
    int depth = 0;
    bool continued = false;
    for (char **line = lines; *line; line++) {
        bool directive = continued || (*line)[strspn(*line, " \t")] == '#';
        continued = directive && g_str_has_suffix(*line, "\\");
        depth += source_directive(*line, "if") || source_directive(*line, "ifdef") || source_directive(*line, "ifndef");
        if (!depth)
            g_string_append_printf(always, "%s\n", *line);
        if (depth || directive) {
            g_string_append_printf(aside, "%s\n", *line);
            depth -= depth && source_directive(*line, "endif");
            for (char *at = *line; *at; at++)
                *at = at == *line ? '#' : ' ';
        }
    }
    s->always = g_string_free(always, false);
    s->aside = g_string_free(aside, false);
    return g_strjoinv("\n", lines);
}

static const char *closing_brace(const char *open)
{
    int depth = 0;
    for (const char *at = open; *at; at++)
        if ((depth += (*at == '{') - (*at == '}')) == 0)
            return at;
    return NULL;
}

static char *function_name(const char *head, kernel_language language)
{
    if (language == KERNEL_WGSL)
        return scan_capture(head, "\\bfn\\s+(\\w+)");
    g_autofree char *bare = scan_replace(head, "__attribute__\\s*" SCAN_PARENTHESES, " ");
    return scan_capture(bare, "(\\w+)\\s*" SCAN_PARENTHESES "[\\s#]*$");
}

/* Returns where the item ends, or NULL. */
static const char *read_item(scan *s, const char *text, const char *start, kernel_language language)
{
    const char *end = start + strcspn(start, ";{}");
    const char *close = *end == '{' ? closing_brace(end) : NULL;
    if (*end != ';' && !close)
        return NULL;
    scan_item item = {g_strndup(start, end - start)};
    if (close) {
        item.body = g_strndup(end + 1, close - end - 1);
        item.body_at = end + 1 - text;
        item.function = function_name(item.head, language);
        end = close + (item.function || language == KERNEL_WGSL ? 0 : strcspn(close, ";"));
        item.tail = end > close ? g_strndup(close + 1, end - close - 1) : NULL;
    }
    g_array_append_val(s->items, item);
    return *end ? end + 1 : NULL;
}

static void reach(scan *s)
{
    g_autofree bool *seen = g_new0(bool, s->items->len);
    g_string_assign(s->reached, s->entry->body);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < s->items->len; i++) {
            const scan_item *item = &g_array_index(s->items, scan_item, i);
            if (!seen[i] && item->function && scan_mentions(s->reached->str, item->function)) {
                g_string_append_printf(s->reached, " %s", item->body);
                grew = seen[i] = true;
            }
        }
    }
}

static void item_clear(void *data)
{
    scan_item *item = data;
    g_free(item->head);
    g_free(item->body);
    g_free(item->tail);
    g_free(item->function);
}

scan *scan_new(const char *text, kernel_language language, const char *entry)
{
    scan *s = g_new(scan, 1);
    *s = (scan){.items = g_array_new(false, false, sizeof(scan_item)), .reached = g_string_new(NULL)};
    g_array_set_clear_func(s->items, item_clear);
    g_autofree char *code = set_aside(s, text);
    const char *at = code;
    while (at && *(at += strspn(at, " \t\n#")))
        at = read_item(s, code, at, language);
    s->broken = !at;
    if (s->broken)
        g_array_set_size(s->items, 0);
    SCAN_EACH(item, s) {
        if (g_strcmp0(item->function, entry) == 0)
            s->entry = item;
    }
    if (s->entry)
        reach(s);
    return s;
}

void scan_free(scan *s)
{
    if (!s)
        return;
    g_array_unref(s->items);
    g_string_free(s->reached, true);
    g_free(s->always);
    g_free(s->aside);
    g_free(s);
}
