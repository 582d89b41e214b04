#include "kernel/draft_text.h"

#include <string.h>

#include "kernel/guess.h"
#include "kernel/manifest.h"

enum { LINE_WIDTH = 120 };

static const char *or_gap(const char *guess)
{
    return guess ? guess : MANIFEST_GAP;
}

static void append_names(GString *text, const char *heading, const GPtrArray *names)
{
    if (!names->len)
        return;
    size_t line_start = text->len;
    g_string_append_printf(text, "; %s:", heading);
    for (guint i = 0; i < names->len; i++) {
        if (text->len - line_start + strlen(names->pdata[i]) + strlen(" ,") > LINE_WIDTH) {
            line_start = text->len + 1;
            g_string_append(text, "\n;");
        }
        g_string_append_printf(text, " %s%s", (char *)names->pdata[i], i + 1 < names->len ? "," : "\n");
    }
}

static void append_head(GString *text, const draft *d)
{
    g_string_append(text, "; Fill in each gap that question marks hold, and check what was guessed.\n");
    g_autoptr(GPtrArray) operands = g_ptr_array_new(), variables = g_ptr_array_new();
    for (size_t i = 0; d->op && i < op_count_operands(d->op); i++)
        g_ptr_array_add(operands, (char *)d->op->operands[i].name);
    for (size_t i = 0; d->op && i < op_count_variables(d->op); i++)
        g_ptr_array_add(variables, (char *)d->op->variables[i].name);
    append_names(text, "The op's operands", operands);
    append_names(text, "Its variables", variables);
    g_string_append_printf(text, "[kernel]\nop = %s\n",
                           d->op ? d->op->name : MANIFEST_GAP " ; one that `assay list` shows");
    g_string_append_printf(text, strpbrk(d->source, ";#") ? "source = \"%s\"\n" : "source = %s\n", d->source);
    if (d->sketch->interface.entries->len > 1)
        append_names(text, "The source's entry points", d->sketch->interface.entries);
    if (!g_str_equal(d->entry, "main"))
        g_string_append_printf(text, "entry = %s\n", d->entry);
    if (d->preprocess)
        g_string_append(text, "preprocess = true\n");
}

static void add_item(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s=" MANIFEST_GAP, list->len ? ", " : "", name);
}

static void append_macros_and_constants(GString *text, const draft *d)
{
    g_autoptr(GString) defines = g_string_new(d->defines), required = g_string_new(NULL);
    g_autoptr(GPtrArray) optional = g_ptr_array_new();
    for (guint i = 0; i < d->sketch->undefined_names->len; i++)
        add_item(defines, d->sketch->undefined_names->pdata[i]);
    for (guint i = 0; i < d->sketch->constants->len; i++) {
        const sketch_constant *constant = &g_array_index(d->sketch->constants, sketch_constant, i);
        if (constant->is_required)
            add_item(required, constant->name);
        else
            g_ptr_array_add(optional, (char *)constant->name);
    }
    if (defines->len)
        g_string_append_printf(text, "defines = %s\n", defines->str);
    append_names(text, "These keep their defaults unless `constants` sets them", optional);
    if (required->len)
        g_string_append_printf(text, "constants = %s\n", required->str);
}

static bool holds_params(const dev_resource *r)
{
    bool is_named_so = g_regex_match_simple("param", r->name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return r->kind == DEV_SLOT_PARAMS_UNIFORM || (r->members && is_named_so);
}

/* Of the views of a binding, the first that is used. */
static const dev_resource *used_at(const dev_interface *shader, size_t slot, bool *is_written)
{
    const dev_resource *first = NULL;
    *is_written = false;
    for (guint i = 0; i < shader->resources->len; i++) {
        const dev_resource *r = &g_array_index(shader->resources, dev_resource, i);
        if (!r->used || r->set || r->binding != slot)
            continue;
        first = first ? first : r;
        *is_written |= r->kind == DEV_SLOT_WRITE;
    }
    return first;
}

static void append_item(GString *text, const char *item, bool is_last, const char *comment)
{
    g_autofree char *closed = g_strconcat(item, is_last ? "" : ",", NULL);
    g_string_append_printf(text, "    %-20s ; %s\n", closed, comment);
}

/* Adds the blocks that hold params to `blocks`. */
static void append_bindings(GString *text, const draft *d, GPtrArray *blocks)
{
    const dev_resource *declared[DEV_MAX_BINDINGS];
    guess_buffer buffers[DEV_MAX_BINDINGS];
    size_t n_slots = 0, n_buffers = 0;
    for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++) {
        bool is_written;
        const dev_resource *r = declared[slot] = used_at(&d->sketch->interface, slot, &is_written);
        n_slots = r ? slot + 1 : n_slots;
        if (r && holds_params(r))
            g_ptr_array_add(blocks, (void *)r);
        else if (r)
            buffers[n_buffers++] =
                (guess_buffer){.name = r->name, .is_read_only = !is_written, .is_write_only = r->write_only};
    }
    guess_operands(d->op, buffers, n_buffers);
    bool is_whole = n_slots && !d->sketch->interface.partial;
    g_string_append(text, "bindings =\n");
    const guess_buffer *buffer = buffers;
    for (size_t slot = 0; slot < n_slots; slot++) {
        const dev_resource *r = declared[slot];
        const char *item = r ? "params" : "-", *access = "";
        if (r && !holds_params(r)) {
            item = or_gap(buffer->operand);
            access = buffer->is_read_only ? ", read-only" : buffer->is_write_only ? ", write-only" : "";
            buffer++;
        }
        g_autofree char *comment = g_strdup_printf("%zu: %s%s", slot, r ? r->name : "not used", access);
        append_item(text, item, is_whole && slot + 1 == n_slots, comment);
    }
    if (!is_whole)
        append_item(text, MANIFEST_GAP, true, "bindings that could not be read: give the source's macros with -D");
}

static char *value_argument(const draft *d, const dev_argument *a)
{
    if (!a->size || a->width > 4)
        return g_strdup(MANIFEST_GAP);
    GString *item = g_string_new(NULL);
    int letter = a->is_float ? 'f' : *a->type == 'u' ? 'u' : 'i';
    g_string_printf(item, a->width > 1 ? "%c%ux%u(" : "%c%u(", letter, 8 * a->size / a->width, a->width);
    g_string_append(item, or_gap(a->width > 1 ? NULL : guess_value(d->op, a->name, a->is_float)));
    for (uint32_t component = 1; component < a->width; component++)
        g_string_append(item, ", " MANIFEST_GAP);
    return g_string_free(g_string_append_c(item, ')'), false);
}

static void append_args(GString *text, const draft *d)
{
    const GArray *arguments = d->sketch->interface.arguments;
    g_autofree guess_buffer *buffers = g_new0(guess_buffer, arguments->len + 1);
    size_t n_buffers = 0;
    for (guint i = 0; i < arguments->len; i++) {
        const dev_argument *a = &g_array_index(arguments, dev_argument, i);
        if (a->passed != DEV_BY_VALUE && a->passed != DEV_LOCAL_POINTER)
            buffers[n_buffers++] = (guess_buffer){.name = a->name, .is_read_only = a->read_only};
    }
    guess_operands(d->op, buffers, n_buffers);
    g_string_append(text, "args =\n");
    const guess_buffer *buffer = buffers;
    for (guint i = 0; i < arguments->len; i++) {
        const dev_argument *a = &g_array_index(arguments, dev_argument, i);
        g_autofree char *item = NULL;
        if (a->passed == DEV_BY_VALUE) {
            item = value_argument(d, a);
        } else if (a->passed == DEV_LOCAL_POINTER) {
            item = g_strdup("local(" MANIFEST_GAP ")");
        } else {
            item =
                g_strdup_printf(a->passed == DEV_IMAGE ? "image(%s, " MANIFEST_GAP ")" : "%s", or_gap(buffer->operand));
            buffer++;
        }
        bool is_pointer = a->passed != DEV_BY_VALUE && a->passed != DEV_IMAGE;
        g_autofree char *comment = g_strdup_printf("%s %s%s", a->type, is_pointer ? "*" : "", a->name);
        append_item(text, item, i + 1 == arguments->len, comment);
    }
}

static void append_grid(GString *text, const draft *d)
{
    const uint32_t *local = d->sketch->interface.local;
    bool is_known = local[0] && local[1] && local[2];
    if (d->language->needs_local && is_known)
        g_string_append_printf(text, "local = %u, %u, %u\n", local[0], local[1], local[2]);
    else if (d->language->needs_local)
        g_string_append(text, "local = " MANIFEST_GAP " ; the size of a workgroup\n");
    g_string_append(text, "groups = " MANIFEST_GAP " ; one to three counts of workgroups");
    if (is_known)
        g_string_append_printf(text, ", each of %u x %u x %u", local[0], local[1], local[2]);
    g_string_append_c(text, '\n');
}

/* The length of a member's path without the index that ends it. */
static size_t stem_length(const dev_member *member)
{
    return g_str_has_suffix(member->path, "]") ? (size_t)(strrchr(member->path, '[') - member->path)
                                               : strlen(member->path);
}

/* A vector or an array takes one line. */
static void append_members(GString *text, const draft *d, const dev_resource *block, bool qualify)
{
    const dev_member *first = (dev_member *)block->members->data, *end = first + block->members->len;
    for (const dev_member *member = first, *next; member < end; member = next) {
        size_t length = stem_length(member);
        bool is_field = length && *member->path != '[';
        const char *holder = !is_field || (qualify && *block->name) ? block->name : "";
        g_autofree char *name =
            g_strdup_printf("%s%s%.*s", holder, *holder && is_field ? "." : "", (int)length, member->path);
        const char *own = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
        const char *guess = guess_value(d->op, own, dev_param_is_float(member->type));
        bool is_scalar = !member->path[length], is_padding = g_strcmp0(guess, "0") == 0;
        g_string_append_printf(text, "%s = %s", name, or_gap(is_scalar || is_padding ? guess : NULL));
        for (next = member + 1; next < end && stem_length(next) == length && !strncmp(next->path, member->path, length);
             next++)
            g_string_append(text, is_padding ? "" : ", " MANIFEST_GAP);
        g_string_append_printf(text, " ; %s\n", dev_param_type_names[member->type]);
    }
}

static void append_params(GString *text, const draft *d, const GPtrArray *blocks)
{
    for (guint i = 0; i < blocks->len; i++) {
        const dev_resource *block = blocks->pdata[i];
        if (!block->members) {
            g_string_append_printf(text, "params = " MANIFEST_GAP " ; the words of %s\n", block->name);
            return;
        }
    }
    if (blocks->len)
        g_string_append(text, "\n[params]\n");
    for (guint i = 0; i < blocks->len; i++)
        append_members(text, d, blocks->pdata[i], blocks->len > 1);
}

char *draft_text(const draft *d)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    if (d->sketch->interface.push.used)
        g_ptr_array_add(blocks, (void *)&d->sketch->interface.push);
    append_head(text, d);
    append_macros_and_constants(text, d);
    if (d->language->takes_args)
        append_args(text, d);
    else
        append_bindings(text, d, blocks);
    append_grid(text, d);
    append_params(text, d, blocks);
    return g_string_free(text, false);
}
