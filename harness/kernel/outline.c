#include "kernel/outline.h"

#include <inttypes.h>
#include <string.h>

#include "base/expr.h"

enum { MAX_NAMES_IN_A_NUMBER = 256 };

static void item_free(void *data)
{
    outline_item *item = data;
    g_clear_pointer(&item->head, g_array_unref);
    g_array_unref(item->body);
    g_free(item);
}

outline *outline_new(void)
{
    outline *o = g_new(outline, 1);
    *o = (outline){.items = g_ptr_array_new_with_free_func(item_free),
                   .given = g_hash_table_new(NULL, NULL),
                   .used = g_array_new(false, false, sizeof(token)),
                   .directives = g_array_new(false, false, sizeof(token)),
                   .conditional = g_array_new(false, false, sizeof(token))};
    return o;
}

void outline_free(outline *o)
{
    if (!o)
        return;
    g_ptr_array_unref(o->items);
    g_hash_table_unref(o->given);
    g_array_unref(o->used);
    g_array_unref(o->directives);
    g_array_unref(o->conditional);
    g_free(o);
}

outline_item *outline_add(outline *o, outline_item item)
{
    outline_item *added = g_memdup2(&item, sizeof item);
    g_ptr_array_add(o->items, added);
    return added;
}

const outline_item *outline_find(const outline *o, outline_kind kind, const char *name)
{
    for (guint i = 0; i < o->items->len; i++) {
        const outline_item *item = o->items->pdata[i];
        if (item->kind == kind && g_str_equal(item->name, name))
            return item;
    }
    return NULL;
}

/* The last word before the type of `name: type`, or else before the brackets and attributes that end a head. */
static const char *last_name(const GArray *head)
{
    gssize end = token_find_outside(head, 0, ":");
    while (token_is(token_at(head, end - 1), ") ] __attribute__"))
        end = token_partner(head, end - 1);
    return token_at(head, end - 1)->text;
}

gssize outline_read_item(outline *o, const GArray *code, gssize from)
{
    gssize mark = token_find_outside(code, from, "= { ;"), end = mark;
    outline_item item = {.head = token_slice(code, from, mark)};
    if (token_is(token_at(code, mark), "{")) {
        end = token_partner(code, mark);
        item.body = token_slice(code, mark, end + 1);
        gssize fn = token_find(item.head, "fn");
        bool after_fn = fn >= 0 && token_is(token_at(item.head, fn + 2), "("); /* as WGSL has it */
        item.name = after_fn ? token_at(item.head, fn + 1)->text : last_name(item.head);
        item.kind = after_fn || token_is(token_at(code, mark - 1), ")") ? OUTLINE_FUNCTION : OUTLINE_BLOCK;
    } else if (token_is(token_at(code, mark), "=")) {
        end = token_find_outside(code, mark, ", ;");
        item.body = token_slice(code, mark + 1, end);
        /* A specialisation constant's value comes from the manifest. */
        if (!token_is(token_at(code, from), "layout")) {
            item.kind = OUTLINE_VALUE;
            item.name = last_name(item.head);
        }
    } else {
        item.body = token_slice(code, mark, mark);
    }
    outline_add(o, item);
    return end + 1;
}

void outline_reach(outline *o, const char *interned_name)
{
    for (guint i = 0; i < o->items->len; i++) {
        outline_item *item = o->items->pdata[i];
        if (item->name != interned_name || item->kind == OUTLINE_BLOCK || item->reached)
            continue;
        item->reached = true;
        g_array_append_vals(o->used, item->body->data, item->body->len);
        for (gssize at = 0; at < item->body->len; at++)
            if (token_at(item->body, at)->kind == TOKEN_WORD && !token_is(token_at(item->body, at - 1), "."))
                outline_reach(o, token_at(item->body, at)->text);
    }
}

/* Sets the directives and the conditional parts aside, and returns the rest. */
static GArray *plain_code(outline *o, const GArray *tokens)
{
    GArray *code = g_array_new(false, false, sizeof(token));
    int depth = 0;
    for (gssize from = 0, to; from < tokens->len; from = to) {
        to = token_line_end(tokens, from);
        bool directive = token_is(token_at(tokens, from), "#");
        if (directive && token_is(token_at(tokens, from + 1), "if ifdef ifndef"))
            depth++;
        GArray *place = directive ? o->directives : code;
        g_array_append_vals(depth ? o->conditional : place, token_at(tokens, from), to - from);
        if (directive && depth && token_is(token_at(tokens, from + 1), "endif"))
            depth--;
    }
    return code;
}

outline *outline_read(const char *text, const char *entry)
{
    outline *o = outline_new();
    g_autoptr(GArray) tokens = token_read(text, 0);
    g_autoptr(GArray) code = plain_code(o, tokens);
    gssize at = 0;
    while (at < code->len)
        at = outline_read_item(o, code, at);
    o->broken = at > code->len || token_find_outside(code, 0, ") ] }") < code->len;
    if (o->broken)
        g_ptr_array_set_size(o->items, 0);
    o->entry = outline_find(o, OUTLINE_FUNCTION, entry);
    outline_reach(o, g_intern_string(entry));
    return o;
}

void outline_give(const outline *o, const char *interned_name, int32_t value)
{
    g_hash_table_insert(o->given, (char *)interned_name, GINT_TO_POINTER(value));
}

/* Such as 4 and 4u. */
static int64_t literal(const token *t)
{
    char *suffix = NULL;
    uint64_t value = g_ascii_strtoull(t->text, &suffix, 0);
    bool fits = t->kind == TOKEN_NUMBER && value <= INT32_MAX;
    return fits && strspn(suffix, "uUi") == strlen(suffix) ? (int64_t)value : -1;
}

typedef struct {
    const outline *source;
    int names_left; /* constants may be made of each other without end */
} evaluator;

static int64_t evaluate(evaluator *e, const GArray *tokens, gssize from, gssize to);

static int64_t value_of_name(evaluator *e, const char *name)
{
    const outline *o = e->source;
    e->names_left--;
    if (e->names_left < 0 || token_occurs(o->directives, "undef"))
        return -1;
    if (g_hash_table_contains(o->given, name))
        return GPOINTER_TO_INT(g_hash_table_lookup(o->given, name));
    gssize define = token_find_pair(o->directives, "define", name);
    if (define >= 0) {
        /* A macro is text, so only what no neighbour can split has one value. */
        gssize first = define + 2, end = token_line_end(o->directives, define);
        bool is_whole = token_partner(o->directives, first) == end - 1;
        return is_whole ? evaluate(e, o->directives, first, end) : -1;
    }
    const outline_item *value = outline_find(o, OUTLINE_VALUE, name);
    return value && token_occurs(value->head, "const override") ? evaluate(e, value->body, 0, value->body->len) : -1;
}

static bool no_names(const void *context G_GNUC_UNUSED, const char *name, int64_t *value G_GNUC_UNUSED, GError **error)
{
    return fail(error, ERROR_INPUT, "%s has no value", name);
}

static int64_t evaluate(evaluator *e, const GArray *tokens, gssize from, gssize to)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (gssize at = from; at < to; at++) {
        const token *t = token_at(tokens, at);
        if (token_is(t, "i32 u32"))
            continue;
        if (t->kind == TOKEN_MARK || token_is(t, "min max")) {
            g_string_append_printf(text, "%s ", t->text);
            continue;
        }
        int64_t operand = t->kind == TOKEN_WORD ? value_of_name(e, t->text) : literal(t);
        if (operand < 0)
            return -1;
        g_string_append_printf(text, "%" PRId64 " ", operand);
    }
    int64_t value = -1;
    return expr_eval(text->str, (expr_scope){no_names}, &value, NULL) && value >= 0 && value <= INT32_MAX ? value : -1;
}

int64_t outline_number(const outline *o, const GArray *tokens, gssize from, gssize to)
{
    return evaluate(&(evaluator){.source = o, .names_left = MAX_NAMES_IN_A_NUMBER}, tokens, from, to);
}

int64_t outline_argument(const outline *o, const GArray *tokens, gssize from)
{
    return outline_number(o, tokens, from, token_find_outside(tokens, from, ", )"));
}
