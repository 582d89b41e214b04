#include "sanitize/declarations.h"

#include "kernel/token.h"

/* Oclgrind runs a workgroup's first work-item first, so that one fills local memory. */
static const char FILLERS[] =
    "__attribute__((overloadable)) void assay_fill(volatile __private void *at, uint size, int byte)\n"
    "{ __builtin_memset((__private char *)at, byte, size); }\n"
    "__attribute__((overloadable)) void assay_fill(volatile __local void *at, uint size, int byte)\n"
    "{ if (!(get_local_id(0) | get_local_id(1) | get_local_id(2))) __builtin_memset((__local char *)at, byte, size); "
    "}\n";

static unsigned line_at(const char *text, size_t place)
{
    unsigned line = 1;
    for (size_t i = 0; i < place; i++)
        line += text[i] == '\n';
    return line;
}

static gssize after_dimensions(const GArray *tokens, gssize name)
{
    gssize next = name + 1;
    while (token_is(token_at(tokens, next), "["))
        next = token_partner(tokens, next) + 1;
    return next;
}

/* Only a declaration starts with two words that no parenthesis follows. */
static void read_statement(const char *text, const GArray *tokens, gssize first, GArray *found)
{
    gssize name = first, end = token_find_outside(tokens, first, ";");
    while (token_at(tokens, name)->kind == TOKEN_WORD && token_at(tokens, name + 1)->kind == TOKEN_WORD)
        name++;
    if (name == first || end >= (gssize)tokens->len ||
        token_is(token_at(tokens, first), "return else do goto case typedef") ||
        !token_is(token_at(tokens, after_dimensions(tokens, name)), ", ; ="))
        return;
    for (; name < end; name = token_find_outside(tokens, name, ", ;") + 1) {
        const token *t = token_at(tokens, name);
        if (t->kind != TOKEN_WORD || !token_is(token_at(tokens, after_dimensions(tokens, name)), ", ;"))
            continue;
        declaration d = {.name = t->text, .line = line_at(text, t->start), .end = token_at(tokens, end)->end};
        g_array_append_val(found, d);
    }
}

GArray *declarations_find(const char *text)
{
    g_autoptr(GArray) tokens = token_read(text, 0);
    GArray *found = g_array_new(false, false, sizeof(declaration));
    int depth = 0;
    bool starts_statement = false;
    for (gssize i = 0; i < (gssize)tokens->len; i++) {
        const token *t = token_at(tokens, i);
        if (t->starts_line && token_is(t, "#")) {
            i = token_line_end(tokens, i) - 1;
            continue;
        }
        if (starts_statement && depth > 0)
            read_statement(text, tokens, i, found);
        bool opens_type = token_is(t, "{") && (token_is(token_at(tokens, i - 1), "struct union enum") ||
                                               token_is(token_at(tokens, i - 2), "struct union enum"));
        if (opens_type || token_is(t, "("))
            i = token_partner(tokens, i);
        else
            depth += token_is(t, "{") - token_is(t, "}");
        starts_statement = !opens_type && token_is(t, "{ } ;");
    }
    return found;
}

size_t declarations_body(const char *text, const char *function)
{
    g_autoptr(GArray) tokens = token_read(text, 0);
    for (gssize i = 0; i < (gssize)tokens->len; i++) {
        if (!token_is(token_at(tokens, i), function) || !token_is(token_at(tokens, i + 1), "("))
            continue;
        const token *next = token_at(tokens, token_partner(tokens, i + 1) + 1);
        if (token_is(next, "{"))
            return next->end;
    }
    return 0;
}

void declarations_add_argument(GArray *found, const char *text, const char *entry, const char *name, unsigned bytes)
{
    size_t body = declarations_body(text, entry);
    declaration argument = {.name = name, .line = line_at(text, body), .end = body, .bytes = bytes};
    guint place = 0;
    while (place < found->len && g_array_index(found, declaration, place).end <= body)
        place++;
    if (body && bytes)
        g_array_insert_val(found, place, argument);
}

char *declarations_fill(const char *text, const GArray *found, size_t count, unsigned byte)
{
    GString *filled = g_string_new(FILLERS);
    size_t copied = 0;
    for (size_t i = 0; i < MIN(count, found->len); i++) {
        const declaration *d = &g_array_index(found, declaration, i);
        g_string_append_len(filled, text + copied, (gssize)(d->end - copied));
        if (d->bytes)
            g_string_append_printf(filled, " assay_fill(%s, %u, %u);", d->name, d->bytes, byte);
        else
            g_string_append_printf(filled, " assay_fill(&%s, sizeof %s, %u);", d->name, d->name, byte);
        copied = d->end;
    }
    return g_string_free(g_string_append(filled, text + copied), false);
}
