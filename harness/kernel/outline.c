#include "kernel/outline.h"

#include <string.h>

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

/* Such as 4, 4u, (4) and u32(4). */
static int64_t literal(const GArray *tokens, gssize from, gssize to)
{
    if (token_is(token_at(tokens, from), "i32 u32"))
        from++;
    if (token_is(token_at(tokens, from), "(") && token_partner(tokens, from) == to - 1)
        return literal(tokens, from + 1, to - 1);
    if (to - from != 1 || token_at(tokens, from)->kind != TOKEN_NUMBER)
        return -1;
    char *suffix = NULL;
    uint64_t value = g_ascii_strtoull(token_at(tokens, from)->text, &suffix, 0);
    return value <= INT32_MAX && strspn(suffix, "uUi") == strlen(suffix) ? (int64_t)value : -1;
}

int64_t outline_number(const outline *o, const GArray *tokens, gssize from, gssize to)
{
    const token *name = token_at(tokens, from);
    if (to - from != 1 || name->kind != TOKEN_WORD)
        return literal(tokens, from, to);
    if (token_occurs(o->directives, "undef"))
        return -1;
    gssize define = token_find_pair(o->directives, "define", name->text);
    if (define >= 0)
        return literal(o->directives, define + 2, token_line_end(o->directives, define));
    const outline_item *value = outline_find(o, OUTLINE_VALUE, name->text);
    return value && token_is(token_at(value->head, 0), "const") ? literal(value->body, 0, value->body->len) : -1;
}

int64_t outline_argument(const outline *o, const GArray *tokens, gssize from)
{
    return outline_number(o, tokens, from, token_find_outside(tokens, from, ", )"));
}
