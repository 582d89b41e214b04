#include "model/load/tensor_table.h"

#include <inttypes.h>
#include <string.h>

GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

table_shape table_shape_of(uint64_t count, uint64_t rows, uint64_t cols)
{
    table_shape shape = {{cols, rows, count}};
    for (size_t i = 3; i < TABLE_MAX_RANK; i++)
        shape.extents[i] = 1;
    return shape;
}

static table_shape squeezed(table_shape shape)
{
    table_shape kept = table_shape_of(1, 1, 1);
    for (size_t i = 0, rank = 0; i < TABLE_MAX_RANK; i++)
        if (shape.extents[i] != 1)
            kept.extents[rank++] = shape.extents[i];
    return kept;
}

bool table_shapes_agree(table_shape a, table_shape b)
{
    return memcmp(squeezed(a).extents, squeezed(b).extents, sizeof a.extents) == 0;
}

char *table_shape_text(table_shape shape)
{
    GString *text = g_string_new(NULL);
    for (size_t i = TABLE_MAX_RANK; i--;)
        if (text->len || shape.extents[i] != 1 || i == 0)
            g_string_append_printf(text, "%s%" PRIu64, text->len ? " x " : "", shape.extents[i]);
    return g_string_free(text, false);
}

table_tensor *table_add(GHashTable *table, const char *name, table_tensor tensor, GError **error)
{
    if (g_hash_table_size(table) == TABLE_MAX_TENSORS)
        return fail_null(error, ERROR_INPUT, "there are more than %d tensors", TABLE_MAX_TENSORS);
    if (strlen(name) > TABLE_MAX_NAME)
        return fail_null(error, ERROR_INPUT, "a tensor's name is longer than %d bytes", TABLE_MAX_NAME);
    if (g_hash_table_contains(table, name))
        return fail_null(error, ERROR_INPUT, "the tensor %s is there twice", name);
    tensor.all.cols = tensor.shape.extents[0];
    tensor.all.rows = 1;
    for (size_t i = 1; i < TABLE_MAX_RANK; i++)
        if (!g_uint64_checked_mul(&tensor.all.rows, tensor.all.rows, tensor.shape.extents[i]))
            return fail_null(error, ERROR_INPUT, "damaged: the tensor %s has more rows than any file holds", name);
    table_tensor *added = g_memdup2(&tensor, sizeof tensor);
    g_hash_table_insert(table, g_strdup(name), added);
    return added;
}

table_tensor *table_add_at(GHashTable *table, const char *name, table_tensor tensor, const uint8_t *area, uint64_t size,
                           uint64_t offset, GError **error)
{
    table_tensor *added = table_add(table, name, tensor, error);
    if (!added)
        return NULL;
    const ref_format *format = &ref_formats[added->all.type];
    if (added->all.cols % format->block_values)
        return fail_null(error, ERROR_INPUT, "the tensor %s has rows of %" PRIu64 ", which are not whole %s blocks",
                         name, added->all.cols, ref_type_names[added->all.type]);
    uint64_t bytes = 0;
    bool fits = g_uint64_checked_mul(&bytes, added->all.cols / format->block_values, format->block_bytes) &&
                g_uint64_checked_mul(&bytes, bytes, added->all.rows);
    if (!fits || offset > size || bytes > size - offset)
        return fail_null(error, ERROR_INPUT, "truncated: the tensor %s ends beyond the file", name);
    added->all.data = area + offset;
    return added;
}

static int by_name(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

GPtrArray *table_names(GHashTable *table)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        g_ptr_array_add(names, name);
    g_ptr_array_sort(names, by_name);
    return names;
}
