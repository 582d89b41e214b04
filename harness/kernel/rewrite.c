#include "kernel/rewrite.h"

#include <string.h>

#include "base/expr.h"

static GRegex *compile(const char *pattern)
{
    g_autofree char *whole = g_strconcat("(*ANY)(?m)", pattern, NULL); /* SOFT_NEWLINE ends a line too */
    return g_regex_new(whole, G_REGEX_RAW, 0, NULL);
}

void rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autofree char *old = *text;
    *text = g_regex_replace(regex, old, -1, 0, replacement, 0, NULL);
}

static void rewrite_by(char **text, const char *pattern, GRegexEvalCallback replace, void *data)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autofree char *old = *text;
    *text = g_regex_replace_eval(regex, old, -1, 0, 0, replace, data, NULL);
}

GPtrArray *rewrite_find(const char *text, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch_all(match));
    return found;
}

void rewrite_piece(char **text, const char *piece, const char *replacement)
{
    g_autoptr(GString) padded = g_string_new(replacement);
    for (const char *at = piece; *at; at++)
        if (*at == '\n')
            g_string_append_c(padded, '\n');
    GString *changed = g_string_new(*text);
    g_string_replace(changed, piece, padded->str, 1);
    g_free(*text);
    *text = g_string_free(changed, false);
}

bool rewrite_has_word(const char *text, const char *before, const char *word, const char *after)
{
    if (!strstr(text, word))
        return false;
    g_autofree char *pattern = g_strconcat(before, "\\Q", word, "\\E", after, NULL);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

typedef struct {
    char *use; /* a pattern */
    GStrv parameters, arguments;
    char *body;
} macro;

static gboolean put_argument(const GMatchInfo *match, GString *result, void *data)
{
    const macro *m = data;
    g_autofree char *word = g_match_info_fetch(match, 1);
    size_t i = 0;
    while (m->parameters[i] && !g_str_equal(m->parameters[i], word))
        i++;
    g_string_append(result, m->parameters[i] ? m->arguments[i] : word);
    return false;
}

/* A call with another count of arguments is one of a native function of the same name, and stays. */
static gboolean put_expansion(const GMatchInfo *match, GString *result, void *data)
{
    macro call = *(macro *)data;
    g_autofree char *list = g_match_info_fetch(match, 2);
    rewrite_by(&list, call.use, put_expansion, data);
    g_auto(GStrv) arguments = call.arguments = expr_split(list, ",");
    bool fits = g_strv_length(arguments) == g_strv_length(call.parameters);
    g_autofree char *expansion = fits ? g_strdup(call.body) : g_match_info_fetch(match, 0);
    if (fits)
        rewrite_by(&expansion, "(\\w+)(?:##)?", put_argument, &call);
    g_string_append(result, expansion);
    for (const char *at = list; fits && *at; at++) /* the lines that the call took */
        if (*at == '\n' && !strchr(expansion, '\n'))
            g_string_append_c(result, '\n');
    return false;
}

void rewrite_expand_macros(char **text, bool (*chosen)(const char *definition, const void *data), const void *data)
{
    static const char DEFINE[] = "^#define (\\w+)(\\(([^)]*)\\))?((?:\\\\\\n|\\N)*)";
    g_autoptr(GPtrArray) defines = rewrite_find(*text, DEFINE);
    for (guint i = defines->len; i-- > 0;) { /* backwards, since a macro may use earlier ones */
        char **define = defines->pdata[i];
        if (!chosen(define[0], data))
            continue;
        g_autofree char *body = g_strdup(define[4]);
        g_auto(GStrv) parameters = expr_split(define[3], ",");
        g_autofree char *use = g_strconcat(RE_NAME, define[1], *define[2] ? RE_PARENTHESES : "\\b", NULL);
        rewrite(&body, " *\\\\\\n {0,4}", SOFT_NEWLINE);
        rewrite(&body, "\\A\\s+", "");
        rewrite_piece(text, define[0], "");
        if (*define[2])
            rewrite_by(text, use, put_expansion, &(macro){.use = use, .parameters = parameters, .body = body});
        else
            rewrite(text, use, body);
    }
}
