/* One run of an op as a graph of ggml's. The files in graphs/ build it, as llama.cpp would, with these functions.
 * Operands and variables have the names that `assay list OP` shows; any other name is a programming error. */
#pragma once

#include "store.h"

enum { GRAPH_MOST_TENSORS = 192 };

typedef struct {
    struct ggml_context *context;
    const op_shape *shape;
    tensor *stored[OP_MAX_OPERANDS];  /* NULL for an operand that the case lacks */
    GPtrArray *results;               /* of tensor, to compute in this order */
    tensor *writers[OP_MAX_OPERANDS]; /* the nodes whose memory is to be an output's own */
    GHashTable *constants;            /* from a tensor to its bytes */
} graph;

typedef struct {
    const char *op, *name;
    void (*build)(graph *g);
    /* What holds on every back end. The first five are the values of a manifest's keys. */
    const char *handles, *types, *where, *rounds, *waives;
    const char *ignores;     /* an operand that it does without */
    const char *in_place[2]; /* an input, and the output that overwrites it */
    /* For a result that no op of ggml's can put into the outputs' form: does so on the host. It cannot be timed. */
    void (*unpack)(const graph *g, guarded_buffer *buffers);
} graph_def;

graph *graph_start(const op_shape *shape, tensor *const *stored);
void graph_release(graph *g);

int64_t graph_size(const graph *g, const char *variable);
float graph_real(const graph *g, const char *variable);

/* An operand as [cols, rows], or NULL if the case lacks it. It is a view if it has an offset or a stride. */
tensor *graph_operand(graph *g, const char *name);

/* The same as [head_dim, cols / head_dim, rows], and as [cols, group, rows / group]. */
tensor *graph_heads(graph *g, const char *name, int64_t head_dim);
tensor *graph_groups(graph *g, const char *name, int64_t group);

/* An input that follows from the shape, such as positions. It takes `bytes`, which are from g_malloc(). */
tensor *graph_constant(graph *g, enum ggml_type type, int64_t cols, int64_t rows, void *bytes);

/* first, first + 1, ... as i32 or i64. */
tensor *graph_count_from(graph *g, enum ggml_type type, int64_t first, int64_t count);

/* Makes `result` an output's values. Its node writes straight into the output, between the guard zones, if the two
 * have one type and layout. Otherwise ggml copies it there. */
void graph_output(graph *g, const char *name, tensor *result);
