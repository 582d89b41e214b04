/* A model as its files hold it, whatever their format: a configuration, and tensors by role. The roles here are those
 * that several families have. A family keeps the rest under `own`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "reference/format.h"
#include "reference/rope.h"

/* How a token's experts are chosen, in the terms of the op moe_route. */
typedef struct {
    bool sigmoid, renormalize;
    size_t n_groups, n_groups_used; /* 0: there are no groups */
    float scale, sum_eps;           /* 0: none */
} model_routing;

typedef struct {
    size_t dim, hidden, n_layers, n_heads, n_kv_heads, head_dim, vocab, context;
    float norm_eps;
    float attention_scale;                           /* 0: 1 / sqrt(head_dim) */
    float attention_cap;                             /* the soft cap on scores; 0: none */
    size_t n_experts, n_experts_used, expert_hidden; /* 0 for a dense model */
    model_routing routing;
} model_config;

/* A matrix of `rows` x `cols`; a vector has one row, and an absent tensor none. */
typedef struct model_tensor {
    ref_type type;
    uint64_t rows, cols;
    const uint8_t *data; /* dense rows in a mapping, at any alignment; NULL if only model_tensor_read() has them */
    /* Private: how rows that are not mapped are made, and from what. */
    void (*make_row)(const struct model_tensor *tensor, uint64_t row, uint8_t *data);
    const void *maker;
    const char *name; /* as the file has it, for messages */
} model_tensor;

/* In the terms of the op rope. */
typedef struct {
    size_t dims; /* of each head that turn */
    float base;
    bool half_split;      /* pairs are (i, i + dims / 2), not neighbours */
    model_tensor factors; /* f32: pair i's frequency is divided by value i */
    ref_yarn yarn;        /* whose values are those of f32s */
} model_rope;

enum { MODEL_MAX_ROPES = 2 };

typedef struct {
    model_tensor gate, up, down;
} model_ffn;

typedef struct {
    model_tensor router;            /* n_experts x dim; absent in a dense layer */
    model_tensor router_bias;       /* added to the router's scores */
    model_tensor choice_bias;       /* added to the experts' shares, for the choice alone */
    model_tensor *gate, *up, *down; /* a matrix for each expert */
} model_experts;

typedef struct {
    model_tensor attention_norm, q, k, v, o;
    model_tensor q_bias, k_bias, v_bias, o_bias;
    model_tensor q_norm, k_norm; /* for each head */
    model_tensor sinks;
    size_t window; /* the keys that a token sees; 0: all */
    size_t rope;   /* which of the model's it uses */

    model_tensor ffn_norm;
    model_ffn ffn; /* a dense network or, beside experts, one that every token uses */
    model_experts experts;

    void *own;
} model_layer;

typedef struct {
    char *name;
    const struct model_architecture *architecture;
    const char *note; /* a sentence for the user on what was left out, or NULL */
    model_config config;
    model_tensor embedding, output_norm;
    model_tensor output; /* a copy of `embedding` if they are tied */
    model_rope ropes[MODEL_MAX_ROPES];
    size_t n_ropes;
    model_layer *layers;
    void *own;

    /* Private. */
    char *path;
    const struct model_format *format;
    bool for_shapes;  /* it will not be run, so an unknown architecture may give its matrices alone */
    GPtrArray *owned; /* of GBytes: all the mappings and memory that the rest points into */
} model_file;

/* Copies or makes `count` dense rows. Any thread may call it. */
void model_tensor_read(const model_tensor *tensor, uint64_t first, uint64_t count, uint8_t *rows);

/* The values of one row. */
void model_tensor_decode(const model_tensor *tensor, uint64_t row, float *values);

/* These last as long as the model. */
GBytes *model_map(model_file *model, const char *path, GError **error);
void *model_keep(model_file *model, void *memory);

#define MODEL_NEW(model, type, count) ((type *)model_keep(model, g_new0(type, count)))
