#include "mutate/token.h"

#include <string.h>

static const char LONG_MARKS[] = "<<= >>= ++ -- << >> <= >= == != && || ^^ += -= *= /= %= &= |= ^= -> ##";
static const char TEMPLATES[] = "var array ptr atomic bitcast vec2 vec3 vec4 mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 "
                                "mat4x2 mat4x3 mat4x4 coopmat";

static bool is_among(const char *text, size_t length, const char *choices)
{
    for (const char *at = choices; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && memcmp(at, text, length) == 0)
            return true;
        at += size;
    }
    return false;
}

bool token_is(const token *t, const char *choices)
{
    return is_among(t->text, t->end - t->start, choices);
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

static size_t number_length(const char *at)
{
    const char *exponents = g_ascii_strncasecmp(at, "0x", 2) == 0 ? "pP" : "eE";
    size_t length = 1;
    while (g_ascii_isalnum(at[length]) || at[length] == '.' ||
           ((at[length] == '+' || at[length] == '-') && strchr(exponents, at[length - 1])))
        length++;
    return length;
}

/* Sets the kind, and returns the length. */
static size_t measure(const char *at, token *t)
{
    size_t length = 0;
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]))) {
        t->kind = TOKEN_NUMBER;
        return number_length(at);
    }
    while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] & 0x80)
        length++;
    t->kind = length ? TOKEN_WORD : *at == '"' ? TOKEN_STRING : TOKEN_MARK;
    if (t->kind == TOKEN_STRING) {
        length = 1 + strcspn(at + 1, "\"\n");
        length += at[length] == '"';
    }
    for (size_t size = strnlen(at, 3); !length; size--)
        length = size == 1 || is_among(at, size, LONG_MARKS) ? size : 0;
    return length;
}

static void mark_types(GArray *tokens)
{
    int depth = 0;
    for (gssize i = 0; i < tokens->len; i++) {
        token *t = &g_array_index(tokens, token, i);
        depth = token_is(t, "; {") ? 0 : depth + (token_is(t, "<") && token_is(token_at(tokens, i - 1), TEMPLATES));
        t->in_type = depth > 0;
        if (depth > 0)
            depth = MAX(depth - token_is(t, "> >=") - 2 * token_is(t, ">>"), 0);
    }
}

GArray *token_read(const char *text, size_t file)
{
    GArray *tokens = g_array_new(false, false, sizeof(token));
    bool starts_line = true;
    for (const char *at = text; *at;) {
        if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (g_ascii_isspace(*at)) {
            starts_line |= *at++ == '\n';
        } else {
            token t = {.file = file, .start = at - text, .starts_line = starts_line};
            size_t length = measure(at, &t);
            g_autofree char *spelling = g_strndup(at, length);
            t.text = g_intern_string(spelling);
            t.end = t.start + length;
            g_array_append_val(tokens, t);
            at += length;
            starts_line = false;
        }
    }
    mark_types(tokens);
    return tokens;
}
