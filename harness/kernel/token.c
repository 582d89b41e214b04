#include "kernel/token.h"

#include <string.h>

/* The space before a token, where group 1 is the end of a line, and then a group for each kind of token. */
static const char TOKEN[] =
    "(?: [ \\t\\f\\r]++ | \\\\\\n | (\\n) )*+"
    "(?: ( [A-Za-z_\\x80-\\xff] [A-Za-z0-9_\\x80-\\xff]* )"
    "  | ( 0[xX] (?: [pP][+-] | [A-Za-z0-9.] )*+ | \\.?[0-9] (?: [eE][+-] | [A-Za-z0-9.] )*+ )"
    "  | ( \" [^\"\\n]* \"? )"
    "  | ( <<=? | >>=? | [-+*/%&|^<>=!]= | \\+\\+ | -- | && | \\|\\| | \\^\\^ | -> | [#][#] | . ) )";
static const char TEMPLATES[] = "var array ptr atomic bitcast vec2 vec3 vec4 mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 "
                                "mat4x2 mat4x3 mat4x4 coopmat";

static size_t string_length(const char *at)
{
    size_t length = 1 + strcspn(at + 1, "\"\n");
    return at[length] == '"' ? length + 1 : length;
}

static char *block_comment_end(char *at, bool nested)
{
    int depth = 0;
    do {
        bool opens = (nested || !depth) && at[0] == '/' && at[1] == '*', closes = at[0] == '*' && at[1] == '/';
        depth += opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth && *at);
    return at;
}

char *token_blank_comments(char *text, bool nested)
{
    for (char *at = text; *at;) {
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) {
            at += *at == '"' ? string_length(at) : 1;
            continue;
        }
        const char *end = at[1] == '/' ? at + strcspn(at, "\n") : block_comment_end(at, nested);
        for (; at < end; at++) {
            bool continues_macro = !nested && at[0] == '\\' && at[1] == '\n';
            if (*at != '\n' && !continues_macro)
                *at = ' ';
        }
    }
    return text;
}

const char *token_directive(const char *line, const char *word, const char *start)
{
    const char *mark = line + strspn(line, " \t");
    if (*mark != '#')
        return NULL;
    const char *name = mark + 1 + strspn(mark + 1, " \t");
    if (!g_str_has_prefix(name, word) || g_ascii_isalnum(name[strlen(word)]))
        return NULL;
    const char *rest = name + strlen(word);
    rest += strspn(rest, " \t");
    return g_str_has_prefix(rest, start) ? rest : NULL;
}

bool token_is_identifier(const char *text)
{
    return *text && !g_ascii_isdigit(*text) && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

bool token_is(const token *t, const char *choices)
{
    for (const char *at = choices; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        bool is_prefix = length > 1 && at[length - 1] == '*';
        if (strncmp(at, t->text, length - is_prefix) == 0 && (is_prefix || !t->text[length]))
            return true;
        at += length;
    }
    return false;
}

const token *token_at(const GArray *tokens, gssize index)
{
    static const token none = {TOKEN_END, ""};
    return index >= 0 && index < (gssize)tokens->len ? &g_array_index(tokens, token, index) : &none;
}

gssize token_partner(const GArray *tokens, gssize index)
{
    int step = token_is(token_at(tokens, index), "( [ {") ? 1 : -1, depth = 0;
    for (; token_at(tokens, index)->kind != TOKEN_END; index += step) {
        depth += token_is(token_at(tokens, index), "( [ {") - token_is(token_at(tokens, index), ") ] }");
        if (depth == 0)
            break;
    }
    return index;
}

GArray *token_slice(const GArray *tokens, gssize from, gssize to)
{
    GArray *part = g_array_new(false, false, sizeof(token));
    to = MIN(to, (gssize)tokens->len);
    return from < to ? g_array_append_vals(part, token_at(tokens, from), to - from) : part;
}

gssize token_find(const GArray *tokens, const char *choices)
{
    for (gssize i = 0; i < tokens->len; i++)
        if (token_is(token_at(tokens, i), choices) && !token_is(token_at(tokens, i - 1), "."))
            return i;
    return -1;
}

gssize token_find_pair(const GArray *tokens, const char *first, const char *second)
{
    for (gssize i = 0; i < tokens->len; i++)
        if (token_is(token_at(tokens, i), first) && token_is(token_at(tokens, i + 1), second))
            return i;
    return -1;
}

gssize token_find_outside(const GArray *tokens, gssize from, const char *marks)
{
    for (gssize i = from; i < tokens->len; i++) {
        const token *t = token_at(tokens, i);
        if (!t->in_type && token_is(t, marks))
            return i;
        if (token_is(t, "( [ {"))
            i = token_partner(tokens, i);
    }
    return tokens->len;
}

gssize token_line_end(const GArray *tokens, gssize index)
{
    gssize end = index + 1;
    while (end < tokens->len && !token_at(tokens, end)->starts_line)
        end++;
    return end;
}

static void mark_types(GArray *tokens)
{
    int depth = 0;
    for (gssize i = 0; i < tokens->len; i++) {
        token *t = &g_array_index(tokens, token, i);
        if (token_is(t, "; {"))
            depth = 0;
        else if (token_is(t, "<") && token_is(token_at(tokens, i - 1), TEMPLATES))
            depth++;
        t->in_type = depth > 0;
        if (depth > 0)
            depth = MAX(depth - token_is(t, "> >=") - 2 * token_is(t, ">>"), 0);
    }
}

GArray *token_read(const char *text, size_t file)
{
    GArray *tokens = g_array_new(false, false, sizeof(token));
    g_autoptr(GRegex) regex =
        g_regex_new(TOKEN, G_REGEX_RAW | G_REGEX_EXTENDED | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int group = g_match_info_get_match_count(match) - 1, newline = -1, start = 0, end = 0;
        g_match_info_fetch_pos(match, 1, &newline, NULL);
        g_match_info_fetch_pos(match, group, &start, &end);
        g_autofree char *spelling = g_match_info_fetch(match, group);
        token t = {.kind = group - 1,
                   .text = g_intern_string(spelling),
                   .file = file,
                   .start = start,
                   .end = end,
                   .starts_line = newline >= 0 || !tokens->len};
        g_array_append_val(tokens, t);
    }
    mark_types(tokens);
    return tokens;
}
