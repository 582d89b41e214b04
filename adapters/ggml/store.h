/* An operand in a back end's memory: once between its guard zones, or as the many copies of a benchmark. */
#pragma once

#include <ggml-backend.h>

#include "judge/subject.h"

typedef struct ggml_tensor tensor;

typedef struct {
    struct ggml_context *context;
    ggml_backend_buffer_t buffer;
    tensor *bytes;    /* the whole buffer, of a guarded operand */
    tensor *copies[]; /* each is [cols, rows] if the operand is dense, and else one long row of which it is a view */
} operand_store;

/* GGML_TYPE_COUNT if ggml has no such type. */
enum ggml_type store_type(ref_type type);

bool store_is_dense(const op_extent *extent);

/* The contents start undefined. A lack of memory, or of the type, is ERROR_UNSUPPORTED. */
operand_store *store_new(ggml_backend_t backend, const op_extent *extent, size_t count, GError **error);
void store_free(operand_store *store);

/* One copy, with its guard zones on the device too. The second brings all of it back. */
operand_store *store_upload(ggml_backend_t backend, const op_extent *extent, const guarded_buffer *from,
                            GError **error);
void store_download(const operand_store *store, guarded_buffer *to);
