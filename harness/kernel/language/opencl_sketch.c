/* Reads an OpenCL kernel's arguments from its text, so that a manifest can be drafted where no driver compiles it. */
#include "kernel/language.h"
#include "kernel/preprocess.h"

static const char QUALIFIERS[] = "global __global local __local constant __constant private __private const volatile "
                                 "restrict __restrict __restrict__ read_only __read_only write_only __write_only "
                                 "read_write __read_write struct signed";

static dev_argument read_argument(const GArray *words)
{
    gssize name = token_find(words, "[") < 0 ? (gssize)words->len - 1 : token_find(words, "[") - 1;
    g_autoptr(GString) type = g_string_new(NULL);
    bool is_pointer = name + 1 < words->len;
    for (gssize at = 0; at < name; at++) {
        const token *t = token_at(words, at);
        is_pointer |= g_str_equal(t->text, "*");
        if (token_is(t, "unsigned"))
            g_string_append(type, token_is(token_at(words, at + 1), "char short int long") ? "u" : "uint");
        else if (t->kind == TOKEN_WORD && !token_is(t, QUALIFIERS))
            g_string_append(type, t->text);
    }
    /* A const after the star is the pointer's own. */
    gssize constant = token_find(words, "const constant __constant read_only __read_only");
    dev_argument a = {.name = token_at(words, name)->text,
                      .type = g_intern_string(type->str),
                      .read_only = constant >= 0 && !g_str_equal(token_at(words, constant - 1)->text, "*")};
    dev_argument_describe_type(&a);
    if (g_str_has_prefix(a.type, "image")) {
        a.passed = DEV_IMAGE;
        a.read_only = !token_occurs(words, "write_only __write_only read_write __read_write");
    } else if (is_pointer) {
        a.passed = token_occurs(words, "local __local") ? DEV_LOCAL_POINTER : DEV_GLOBAL_POINTER;
    }
    return a;
}

static void read_entry(const outline *source, dev_interface *shader)
{
    const GArray *head = source->entry->head;
    gssize open = token_find_pair(head, source->entry->name, "(") + 1, close = token_partner(head, open);
    for (gssize from = open + 1, to; from < close; from = to + 1) {
        to = token_find_outside(head, from, ", )");
        g_autoptr(GArray) words = token_slice(head, from, to);
        if (words->len > 1)
            g_array_append_vals(shader->arguments, (dev_argument[]){read_argument(words)}, 1);
    }
    gssize size = token_find_pair(head, "reqd_work_group_size", "(") + 1;
    for (int axis = 0; size > 0 && axis < 3; axis++) {
        shader->local[axis] = MAX(outline_argument(source, head, size + 1), 0);
        size = token_find_outside(head, size + 1, ", )");
    }
}

bool language_opencl_sketch(const dev_program *program, shader_sketch *sketch, GError **error)
{
    g_autofree char *text = preprocess(program->data, (const char *const[]){NULL}, error);
    if (!text)
        return false;
    g_autoptr(outline) source = outline_read(text, program->entry);
    if (source->broken)
        return fail(error, ERROR_INPUT, LANGUAGE_SOURCE_NAME ": its brackets do not pair");
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        if (item->kind == OUTLINE_FUNCTION && token_occurs(item->head, "kernel __kernel"))
            g_ptr_array_add(sketch->interface.entries, (char *)item->name);
    }
    if (dev_interface_find_entry(&sketch->interface, program->entry))
        read_entry(source, &sketch->interface);
    return true;
}
