/* What a manifest must give a WGSL shader, beside its bindings. */
#include <string.h>

#include "kernel/language/wgsl.h"

static bool is_in_capitals(const token *t)
{
    return t->kind == TOKEN_WORD && g_ascii_isupper(*t->text) && !strpbrk(t->text, G_CSET_a_2_z);
}

static void find_undefined(const char *text, GPtrArray *undefined)
{
    g_autoptr(GArray) tokens = token_read(text, 0);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (gssize at = 0; at < tokens->len; at++) {
        const token *before = token_at(tokens, at - 1);
        bool is_declared = token_is(before, "const override let var fn struct alias") ||
                           (token_is(token_at(tokens, at + 1), ":") && !token_is(before, "case"));
        if (is_declared)
            g_hash_table_add(known, (char *)token_at(tokens, at)->text);
    }
    for (gssize at = 0; at < tokens->len; at++) {
        const token *t = token_at(tokens, at);
        if (is_in_capitals(t) && g_hash_table_add(known, (char *)t->text))
            g_ptr_array_add(undefined, (char *)t->text);
    }
}

bool wgsl_sketch(const dev_program *program, shader_sketch *sketch, GError **error)
{
    g_autoptr(outline) source = outline_read(program->data, program->entry);
    if (source->broken)
        return fail(error, ERROR_INPUT, LANGUAGE_SOURCE_NAME ": its brackets do not pair");
    wgsl_read_interface(source, program->entry, &sketch->interface);
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        sketch_constant constant = {.name = wgsl_override_name(item), .is_required = item->kind == OUTLINE_DECLARATION};
        if (constant.name)
            g_array_append_val(sketch->constants, constant);
    }
    find_undefined(program->data, sketch->undefined_names);
    return true;
}
