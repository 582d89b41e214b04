/* A model as its files hold it, whatever their format: a configuration, and tensors by role. Nothing is copied. */
#pragma once

#include <glib.h>

#include "reference/format.h"

typedef struct {
    size_t dim, hidden, n_layers, n_heads, n_kv_heads, head_dim, vocab, context;
    float norm_eps;
    float rope_base;
    size_t rope_dims;                 /* of each head that turn */
    bool rope_half_split;             /* pairs are (i, i + rope_dims / 2), not neighbours */
    size_t window;                    /* the keys that a token sees under sliding-window attention; 0: all */
    size_t n_experts, n_experts_used; /* 0 for a dense model */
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

typedef struct {
    model_tensor gate, up, down;
} model_ffn;

typedef struct {
    model_tensor attention_norm, q, k, v, o;
    model_tensor q_bias, k_bias, v_bias;
    model_tensor ffn_norm;
    model_tensor router; /* n_experts x dim */
    model_ffn *ffn;      /* one for each expert, or one */
} model_layer;

typedef struct {
    char *name;
    const char *architecture; /* "llama" */
    model_config config;
    model_tensor embedding, output_norm;
    model_tensor output;       /* a copy of `embedding` if they are tied */
    model_tensor rope_factors; /* f32: pair i's frequency is divided by value i */
    model_layer *layers;
    /* Private. */
    char *path;
    const struct model_format *format;
    GPtrArray *owned; /* of GBytes: all the mappings and memory that the rest points into */
} model_file;
