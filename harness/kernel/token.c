#include "kernel/token.h"

#include <string.h>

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
    if (!strchr(choices, *t->text)) /* the usual answer, found fast */
        return false;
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

/* Sets *ends_line if a line ends in the space, other than with a backslash. */
static const char *skip_space(const char *at, bool *ends_line)
{
    while (true) {
        *ends_line |= *at == '\n';
        if (at[0] == '\\' && at[1] == '\n')
            at += 2;
        else if (g_ascii_isspace(*at))
            at++;
        else
            return at;
    }
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (is_in_word(at[length]))
        length++;
    return length;
}

/* With its suffix, and the sign of its exponent. */
static size_t number_length(const char *at)
{
    char exponent = at[0] == '0' && g_ascii_tolower(at[1]) == 'x' ? 'p' : 'e';
    size_t length = 1;
    while (g_ascii_isalnum(at[length]) || at[length] == '.' ||
           ((at[length] == '+' || at[length] == '-') && g_ascii_tolower(at[length - 1]) == exponent))
        length++;
    return length;
}

static size_t mark_length(const char *at)
{
    bool doubled = at[1] == at[0];
    if (doubled && strchr("<>", at[0]))
        return at[2] == '=' ? 3 : 2;
    if ((doubled && strchr("+-&|^#", at[0])) || (at[0] == '-' && at[1] == '>'))
        return 2;
    return at[1] == '=' && strchr("-+*/%&|^<>=!", at[0]) ? 2 : 1;
}

/* The token that starts at that place, with only its kind and its extent. */
static token measure(const char *text, size_t start)
{
    const char *at = text + start;
    if (g_ascii_isdigit(at[*at == '.']))
        return (token){.kind = TOKEN_NUMBER, .start = start, .end = start + number_length(at)};
    if (is_in_word(*at))
        return (token){.kind = TOKEN_WORD, .start = start, .end = start + word_length(at)};
    if (*at == '"')
        return (token){.kind = TOKEN_STRING, .start = start, .end = start + string_length(at)};
    return (token){.kind = TOKEN_MARK, .start = start, .end = start + mark_length(at)};
}

GArray *token_read(const char *text, size_t file)
{
    GArray *tokens = g_array_new(false, false, sizeof(token));
    g_autoptr(GString) spelling = g_string_new(NULL);
    bool starts_line = true;
    for (const char *at = skip_space(text, &starts_line); *at; at = skip_space(at, &starts_line)) {
        token t = measure(text, (size_t)(at - text));
        g_string_truncate(spelling, 0);
        g_string_append_len(spelling, at, (gssize)(t.end - t.start));
        t.text = g_intern_string(spelling->str);
        t.file = file;
        t.starts_line = starts_line;
        g_array_append_val(tokens, t);
        at = text + t.end;
        starts_line = false;
    }
    mark_types(tokens);
    return tokens;
}
