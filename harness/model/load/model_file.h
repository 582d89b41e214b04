/* A model as its files hold it, whatever their format: a configuration, and tensors by role. Nothing is copied. */
#pragma once

#include "base/error.h"
#include "model/text/tokenizer.h"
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
typedef struct {
    ref_type type;
    uint64_t rows, cols;
    const uint8_t *data; /* dense rows in a mapping, at any alignment; NULL if only model_tensor_read() has them */
    const void *maker;   /* private: how rows that are not mapped are made */
} model_tensor;

/* Copies or makes `count` dense rows. Any thread may call it. */
void model_tensor_read(const model_tensor *tensor, uint64_t first, uint64_t count, uint8_t *rows);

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
    const char *format, *architecture; /* "gguf", "llama" */
    model_config config;
    model_tensor embedding, output_norm;
    model_tensor output;       /* a copy of `embedding` if they are tied */
    model_tensor rope_factors; /* f32: pair i's frequency is divided by value i */
    model_layer *layers;
    struct model_storage *storage; /* private */
} model_file;

/* Opens a llama2.c checkpoint, a GGUF file, a Hugging Face folder or "synth:NAME". Every tensor's shape has been
 * checked against the configuration, and its bytes against the file's size. Errors are ERROR_INPUT. */
model_file *model_file_open(const char *path, GError **error);
void model_file_close(model_file *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_file, model_file_close)

/* The tokenizer at `path`, or with NULL the model's own (a llama2.c checkpoint: tokenizer.bin beside it or in the
 * working folder; a synthetic model, or one with no vocabulary: bytes). One that does not fit the model's vocabulary
 * is ERROR_INPUT. */
tokenizer *model_file_tokenizer(const model_file *model, const char *path, GError **error);

/* The tokenizer in any file or folder that has one, with or without weights. */
tokenizer *model_file_open_tokenizer(const char *path, GError **error);
