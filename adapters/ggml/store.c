#include "store.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "op/shape.h"

enum ggml_type store_type(ref_type type)
{
    for (enum ggml_type t = 0; t < GGML_TYPE_COUNT; t++) {
        const char *name = ggml_type_name(t);
        if (name && g_ascii_strcasecmp(name, ref_type_names[type]) == 0)
            return t;
    }
    return GGML_TYPE_COUNT;
}

bool store_is_dense(const op_extent *extent)
{
    return extent->offset_bytes == 0 && extent->stride_bytes == extent->row_bytes;
}

static operand_store *describe(const op_extent *extent, size_t count, GError **error)
{
    enum ggml_type type = store_type(extent->type);
    if (type == GGML_TYPE_COUNT)
        return fail_null(error, ERROR_UNSUPPORTED, "ggml has no type %s", ref_type_names[extent->type]);
    operand_store *store = g_malloc0(sizeof *store + count * sizeof(tensor *));
    store->context =
        ggml_init((struct ggml_init_params){.mem_size = (count + 1) * ggml_tensor_overhead(), .no_alloc = true});
    int64_t values = (int64_t)(op_extent_end(extent) / ggml_type_size(type)) * ggml_blck_size(type);
    for (size_t i = 0; i < count; i++)
        store->copies[i] = store_is_dense(extent)
                               ? ggml_new_tensor_2d(store->context, type, (int64_t)extent->cols, (int64_t)extent->rows)
                               : ggml_new_tensor_1d(store->context, type, values);
    return store;
}

/* Some back ends pad a tensor, and may read and write that padding. */
static size_t padded_bytes(ggml_backend_t backend, const tensor *t)
{
    return ggml_backend_buft_get_alloc_size(ggml_backend_get_default_buffer_type(backend), t);
}

/* Frees the store if it fails. */
static bool allocate(operand_store *store, ggml_backend_t backend, size_t bytes, GError **error)
{
    store->buffer = ggml_backend_alloc_buffer(backend, bytes);
    if (store->buffer)
        return true;
    store_free(store);
    return fail(error, ERROR_UNSUPPORTED, "the back end has no buffer of %s", text_bytes((double)bytes).text);
}

static void place(const operand_store *store, tensor *t, size_t offset)
{
    ggml_backend_tensor_alloc(store->buffer, t, (char *)ggml_backend_buffer_get_base(store->buffer) + offset);
}

operand_store *store_new(ggml_backend_t backend, const op_extent *extent, size_t count, GError **error)
{
    operand_store *store = describe(extent, count, error);
    if (!store)
        return NULL;
    size_t stride = round_up(padded_bytes(backend, store->copies[0]), ggml_backend_get_alignment(backend));
    if (!allocate(store, backend, count * stride, error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        place(store, store->copies[i], i * stride);
    return store;
}

void store_free(operand_store *store)
{
    if (!store)
        return;
    ggml_backend_buffer_free(store->buffer);
    ggml_free(store->context);
    g_free(store);
}

/* The values also go through their own tensor, since a back end may rearrange a type as it takes it. */
operand_store *store_upload(ggml_backend_t backend, const op_extent *extent, const guarded_buffer *from, GError **error)
{
    operand_store *store = describe(extent, 1, error);
    if (!store)
        return NULL;
    tensor *values = store->copies[0];
    if (!allocate(store, backend, MAX(from->size, from->bound_from + padded_bytes(backend, values)), error))
        return NULL;
    store->bytes = ggml_new_tensor_1d(store->context, GGML_TYPE_I8, (int64_t)from->size);
    place(store, store->bytes, 0);
    ggml_backend_tensor_set(store->bytes, from->bytes, 0, from->size);
    place(store, values, from->bound_from);
    ggml_backend_tensor_set(values, from->bytes + from->bound_from, 0, ggml_nbytes(values));
    return store;
}

void store_download(const operand_store *store, guarded_buffer *to)
{
    const tensor *values = store->copies[0];
    size_t padding_end = to->bound_from + ggml_backend_buffer_get_alloc_size(store->buffer, values);
    g_autofree uint8_t *all = g_malloc(to->size);
    ggml_backend_tensor_get(store->bytes, all, 0, to->size);
    memcpy(to->bytes, all, to->bound_from);
    if (padding_end < to->size)
        memcpy(to->bytes + padding_end, all + padding_end, to->size - padding_end);
    ggml_backend_tensor_get(values, to->bytes + to->bound_from, 0, ggml_nbytes(values));
}
