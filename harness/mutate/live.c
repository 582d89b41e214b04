#include "mutate/live.h"

#include <string.h>

#include "base/expr.h"
#include "kernel/recipe.h"

enum { MAX_NESTING = 32 };

/* A function, a macro or a constant. One without a name is always used. */
typedef struct {
    const char *name;
    GArray *body; /* of token */
    bool makes_function, used;
    bool given; /* by the harness, so it stands in no source */
} definition;

typedef struct {
    const kernel *kernel;
    GPtrArray *definitions;
    GHashTable *macros; /* the definitions that now hold, by interned name */
    GArray *code;       /* the tokens that are kept, outside directives */
    bool *closed;       /* by file: it is being read, or may be read only once */
    int nesting;        /* of macros in a condition */
} reader;

/* An #if with its #elif and #else. */
typedef struct {
    bool live, settled;
} branch;

static void definition_free(void *data)
{
    g_array_unref(((definition *)data)->body);
    g_free(data);
}

static GArray *slice(const GArray *tokens, gssize from, gssize to)
{
    GArray *part = g_array_new(false, false, sizeof(token));
    to = MIN(to, (gssize)tokens->len);
    return from < to ? g_array_append_vals(part, token_at(tokens, from), to - from) : part;
}

static definition *define(reader *r, const char *name, const GArray *tokens, gssize from, gssize to)
{
    definition *d = g_new(definition, 1);
    *d = (definition){name, slice(tokens, from, to)};
    g_ptr_array_add(r->definitions, d);
    return d;
}

static bool evaluate(reader *r, const GArray *tokens, gssize from, int64_t *value);

/* Only the compiler knows whether it defines such a name. */
static bool is_the_compilers(const reader *r, const char *name)
{
    return !g_hash_table_contains(r->macros, name) &&
           (g_str_has_prefix(name, "GL_") || g_ascii_strncasecmp(name, "cl_", 3) == 0 || g_str_has_prefix(name, "__"));
}

static bool look_up(const void *context, const char *name, int64_t *value, GError **error)
{
    reader *r = (reader *)context;
    const definition *macro = g_hash_table_lookup(r->macros, g_intern_string(name));
    *value = 0;
    return !macro || evaluate(r, macro->body, 0, value) || fail(error, ERROR_INPUT, "%s is no number", name);
}

static bool evaluate(reader *r, const GArray *tokens, gssize from, int64_t *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (gssize i = from; i < tokens->len; i++) {
        bool asks = token_is(token_at(tokens, i), "defined"), wrapped = asks && token_is(token_at(tokens, i + 1), "(");
        const token *t = token_at(tokens, i + asks + wrapped);
        i += asks + 2 * wrapped;
        if (is_the_compilers(r, t->text))
            return false;
        const char *word = !asks ? t->text : g_hash_table_contains(r->macros, t->text) ? "1" : "0";
        g_string_append_printf(text, "%.*s ", (int)strcspn(word, t->kind == TOKEN_NUMBER ? "uUlL" : ""), word);
    }
    bool known = r->nesting++ < MAX_NESTING && expr_eval(text->str, (expr_scope){look_up, r}, value, NULL);
    r->nesting--;
    return known;
}

/* A branch whose condition cannot be told is kept, and so are those after it. */
static void choose(reader *r, const GArray *line, branch *b)
{
    const token *word = token_at(line, 1);
    const char *name = token_at(line, 2)->text;
    int64_t value = 1;
    bool known = true;
    if (token_is(word, "if elif")) {
        known = evaluate(r, line, 2, &value);
    } else if (token_is(word, "ifdef ifndef")) {
        known = !is_the_compilers(r, name);
        value = (bool)g_hash_table_contains(r->macros, name) == token_is(word, "ifdef");
    }
    b->live = !b->settled && (!known || value);
    b->settled |= known && value;
}

static void read_macro(reader *r, const GArray *line)
{
    const token *name = token_at(line, 2), *next = token_at(line, 3);
    gssize from = token_is(next, "(") && next->start == name->end ? token_partner(line, 3) + 1 : 3, brace = from;
    while (brace < line->len && !token_is(token_at(line, brace), "{"))
        brace++;
    gssize open = token_is(token_at(line, brace - 1), ")") ? token_partner(line, brace - 1) : 0;
    bool makes_function = brace < line->len && open > from + 1 && token_at(line, open - 2)->kind == TOKEN_WORD &&
                          !token_is(token_at(line, open - 1), "if for while switch");
    definition *d = define(r, name->text, line, makes_function ? brace : from, line->len);
    d->makes_function = makes_function;
    d->given = name->file == 0;
    g_hash_table_insert(r->macros, (void *)name->text, d);
}

static void read_file(reader *r, size_t file);

static void obey(reader *r, const GArray *line)
{
    const token *word = token_at(line, 1), *argument = token_at(line, 2);
    if (token_is(word, "define")) {
        read_macro(r, line);
    } else if (token_is(word, "undef")) {
        g_hash_table_remove(r->macros, argument->text);
    } else if (token_is(word, "include") && argument->kind == TOKEN_STRING) {
        g_autofree char *name = g_strndup(argument->text + 1, strcspn(argument->text + 1, "\""));
        int included = source_find(r->kernel, word->file, name);
        if (included >= 0)
            read_file(r, included);
    }
}

/* Returns whether it says #pragma once. */
static bool read_text(reader *r, const char *text, size_t file)
{
    g_autoptr(GArray) tokens = token_read(text, file), branches = g_array_new(false, false, sizeof(branch));
    g_array_append_val(branches, ((branch){true, true}));
    bool once = false;
    for (gssize from = 0, to = 1; from < tokens->len; from = to++) {
        while (to < tokens->len && !token_at(tokens, to)->starts_line)
            to++;
        g_autoptr(GArray) line = slice(tokens, from, to);
        branch *top = &g_array_index(branches, branch, branches->len - 1), inner = {.settled = !top->live};
        const token *word = token_at(line, 1);
        if (!token_is(token_at(line, 0), "#")) {
            g_array_append_vals(r->code, line->data, top->live ? line->len : 0);
        } else if (token_is(word, "if ifdef ifndef")) {
            choose(r, line, &inner);
            g_array_append_val(branches, inner);
        } else if (token_is(word, "elif else")) {
            choose(r, line, top);
        } else if (token_is(word, "endif")) {
            g_array_set_size(branches, MAX(branches->len - 1, 1));
        } else if (top->live) {
            once |= token_is(word, "pragma") && token_is(token_at(line, 2), "once");
            obey(r, line);
        }
    }
    return once;
}

static void read_file(reader *r, size_t file)
{
    if (r->closed[file])
        return;
    r->closed[file] = true;
    bool wgsl = r->kernel->language == KERNEL_WGSL;
    g_autofree char *text = source_blank_comments(source_text(r->kernel, file), wgsl);
    r->closed[file] = read_text(r, text, file) || wgsl;
}

/* The word after one of `keywords` in a declaration's head, as WGSL has it, or else the one before its last brackets.
 */
static const char *declared_name(const reader *r, gssize from, gssize to, const char *keywords)
{
    for (gssize i = from; r->kernel->language == KERNEL_WGSL && i < to; i++)
        if (token_is(token_at(r->code, i), keywords))
            return token_at(r->code, i + 1)->text;
    while (to > from && token_is(token_at(r->code, to - 1), ") ]"))
        to = token_partner(r->code, to - 1);
    return token_at(r->code, to - 1)->text;
}

/* The next of `marks` outside brackets. */
static gssize find_outside(const GArray *code, gssize at, const char *marks)
{
    for (; at < code->len && (token_at(code, at)->in_type || !token_is(token_at(code, at), marks)); at++)
        if (token_is(token_at(code, at), "( [ {"))
            at = token_partner(code, at);
    return at;
}

/* Reads one item outside any function, and returns where the next starts. */
static gssize read_item(reader *r, gssize from)
{
    const GArray *code = r->code;
    const definition *macro = g_hash_table_lookup(r->macros, token_at(code, from)->text);
    if (macro && macro->makes_function && token_is(token_at(code, from + 1), "(")) {
        gssize end = token_partner(code, from + 1) + 1;
        define(r, NULL, code, from, end);
        return end;
    }
    gssize mark = find_outside(code, from, "= { ;"), end = mark;
    if (token_is(token_at(code, mark), "{")) {
        end = token_partner(code, mark);
        bool function = r->kernel->language == KERNEL_WGSL ? !token_is(token_at(code, from), "struct")
                                                           : token_is(token_at(code, mark - 1), ")");
        if (function)
            define(r, declared_name(r, from, mark, "fn"), code, mark, end + 1);
    } else if (token_is(token_at(code, mark), "=")) {
        end = find_outside(code, mark, ", ;");
        /* A specialisation constant's value comes from the manifest. */
        if (!token_is(token_at(code, from), "layout"))
            define(r, declared_name(r, from, mark, "const override"), code, mark + 1, end);
    }
    return end + 1;
}

static void use(reader *r, const char *name)
{
    for (guint i = 0; i < r->definitions->len; i++) {
        definition *d = r->definitions->pdata[i];
        if (d->name != name || d->used)
            continue;
        d->used = true;
        for (gssize at = 0; at < d->body->len; at++)
            if (token_at(d->body, at)->kind == TOKEN_WORD && !token_is(token_at(d->body, at - 1), "."))
                use(r, token_at(d->body, at)->text);
    }
}

GPtrArray *mutate_live_code(const kernel *k, const mutate_variant *variant)
{
    g_autoptr(GPtrArray) definitions = g_ptr_array_new_with_free_func(definition_free);
    g_autoptr(GHashTable) macros = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) code = g_array_new(false, false, sizeof(token));
    g_autofree bool *closed = g_new0(bool, k->files->len);
    reader r = {k, definitions, macros, code, closed};
    if (k->language != KERNEL_WGSL)
        read_text(&r, variant->macros, 0);
    read_file(&r, variant->source);
    for (gssize at = 0; at < code->len;)
        at = read_item(&r, at);
    use(&r, NULL);
    use(&r, g_intern_string(variant->entry));

    GPtrArray *bodies = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < definitions->len; i++) {
        const definition *d = definitions->pdata[i];
        if (d->used && !d->given)
            g_ptr_array_add(bodies, g_array_ref(d->body));
    }
    return bodies;
}
