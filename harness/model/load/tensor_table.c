#include "model/load/tensor_table.h"

#include <inttypes.h>
#include <string.h>

GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

table_tensor *table_add(GHashTable *table, const char *name, table_tensor tensor, const uint8_t *area, uint64_t size,
                        uint64_t offset, GError **error)
{
    if (g_hash_table_size(table) == TABLE_MAX_TENSORS)
        return fail_null(error, ERROR_INPUT, "there are more than %d tensors", TABLE_MAX_TENSORS);
    if (strlen(name) > TABLE_MAX_NAME)
        return fail_null(error, ERROR_INPUT, "a tensor's name is longer than %d bytes", TABLE_MAX_NAME);
    if (g_hash_table_contains(table, name))
        return fail_null(error, ERROR_INPUT, "the tensor %s is there twice", name);
    const ref_format *format = &ref_formats[tensor.type];
    if (tensor.extents[0] % format->block_values)
        return fail_null(error, ERROR_INPUT, "the tensor %s has rows of %" PRIu64 ", which are not whole %s blocks",
                         name, tensor.extents[0], ref_type_names[tensor.type]);
    bool fits = g_uint64_checked_mul(&tensor.bytes, tensor.extents[0] / format->block_values, format->block_bytes);
    for (size_t i = 1; i < TABLE_MAX_RANK; i++)
        fits &= g_uint64_checked_mul(&tensor.bytes, tensor.bytes, tensor.extents[i]);
    if (!fits || offset > size || tensor.bytes > size - offset)
        return fail_null(error, ERROR_INPUT, "truncated: the tensor %s ends beyond the file", name);
    tensor.data = area + offset;
    table_tensor *added = g_memdup2(&tensor, sizeof tensor);
    g_hash_table_insert(table, g_strdup(name), added);
    return added;
}

static char *expand(const char *pattern, const tensor_slot *slot)
{
    GString *name = g_string_new(NULL);
    for (; *pattern; pattern++)
        if (*pattern == '#' || *pattern == '@')
            g_string_append_printf(name, "%zu", *pattern == '#' ? slot->layer : slot->expert);
        else
            g_string_append_c(name, *pattern);
    return g_string_free(name, false);
}

static char *shape_text(const uint64_t *extents)
{
    GString *text = g_string_new(NULL);
    for (size_t i = TABLE_MAX_RANK; i--;)
        if (text->len || extents[i] != 1 || i == 0)
            g_string_append_printf(text, "%s%" PRIu64, text->len ? " x " : "", extents[i]);
    return g_string_free(text, false);
}

typedef struct {
    GHashTable *table;
    const table_name *names;
    size_t n_experts;
} search;

static bool take(const search *s, const table_name *as, const char *name, const tensor_slot *slot, model_tensor *tensor,
                 GError **error)
{
    table_tensor *found = g_hash_table_lookup(s->table, name);
    bool stacked = slot->role >= ROLE_GATE && s->n_experts && !strchr(as->pattern, '@');
    size_t parts = MAX(as->parts, 1);
    uint64_t extents[TABLE_MAX_RANK] = {slot->cols, slot->rows * parts, stacked ? s->n_experts : 1, 1};
    if (memcmp(found->extents, extents, sizeof extents) != 0) {
        g_autofree char *has = shape_text(found->extents), *wanted = shape_text(extents);
        return fail(error, ERROR_INPUT, "the tensor %s is %s, and the configuration calls for %s", name, has, wanted);
    }
    uint64_t index = stacked ? slot->expert * parts + as->part : 0;
    tensor->name = g_intern_string(name);
    tensor->type = found->type;
    tensor->data = found->data + index * slot->rows * ref_bytes(found->type, slot->cols);
    found->used = true;
    return true;
}

static bool find(void *context, const tensor_slot *slot, model_tensor *tensor, GError **error)
{
    const search *s = context;
    g_autofree char *usual = NULL;
    for (const table_name *as = s->names; as->pattern; as++) {
        if (as->role != slot->role || as->models == (s->n_experts ? FOR_DENSE : FOR_EXPERTS))
            continue;
        g_autofree char *name = expand(as->pattern, slot);
        if (g_hash_table_contains(s->table, name))
            return take(s, as, name, slot, tensor, error);
        if (!usual)
            usual = g_steal_pointer(&name);
    }
    return slot->optional || fail(error, ERROR_INPUT, "the tensor %s is missing", usual);
}

bool table_bind(GHashTable *table, const table_name *names, model_file *model, GError **error)
{
    if (!loader_bind(model, find, &(search){.table = table, .names = names, .n_experts = model->config.n_experts},
                     error))
        return false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *name, *tensor; g_hash_table_iter_next(&iterator, &name, &tensor);) {
        /* Old converters kept RoPE's frequencies, which follow from the configuration. */
        bool derived = g_str_has_suffix(name, ".rotary_emb.inv_freq") || g_str_has_suffix(name, ".attn_rot_embd");
        if (!((table_tensor *)tensor)->used && !derived)
            return fail(error, ERROR_INPUT, "the tensor %s has no place in a %s model of this configuration",
                        (char *)name, model->architecture);
    }
    return true;
}
