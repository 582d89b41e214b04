/* What the formats share. Each reads a configuration, then says where the tensor of each role lies. */
#pragma once

#include "model/load/contents.h"
#include "model/text/tokenizer.h"

/* `path` is a file that starts with the format's magic, or its folder. The caller puts the path before each error. */
typedef struct model_format {
    bool (*open)(model_file *model, const char *path, GError **error); /* NULL: it holds only a vocabulary */
    /* NULL, with no error, if there is no vocabulary. */
    tokenizer *(*open_tokenizer)(const char *path, GError **error);
} model_format;

extern const model_format checkpoint_format, gguf_format, folder_format, synth_format;

tokenizer *folder_open_tokenizer(const char *path, GError **error);
tokenizer *tokenizer_bin_read(const char *path, GError **error);
tokenizer *tokenizer_json_read(const char *path, GError **error);

/* Whether a file starts as a llama2.c checkpoint does. It may still be cut short. */
bool checkpoint_recognise(GBytes *file);

/* These last as long as the model. */
GBytes *loader_map(model_file *model, const char *path, GError **error);
void *loader_keep(model_file *model, void *memory);

/* A name from a file, cut short and made printable. Returned by value, to stand in a list of arguments. */
typedef struct {
    char text[256];
} loader_quote;

loader_quote loader_printable(const char *text, size_t length);

typedef enum {
    ROLE_EMBEDDING,
    ROLE_OUTPUT_NORM,
    ROLE_OUTPUT,
    ROLE_ATTENTION_NORM, /* from here on, one in each layer */
    ROLE_Q,
    ROLE_K,
    ROLE_V,
    ROLE_O,
    ROLE_Q_BIAS,
    ROLE_K_BIAS,
    ROLE_V_BIAS,
    ROLE_FFN_NORM,
    ROLE_ROUTER,
    ROLE_GATE, /* from here on, one for each expert */
    ROLE_UP,
    ROLE_DOWN,
    ROLE_COUNT,
} tensor_role;

typedef struct {
    tensor_role role;
    size_t layer, expert;
    uint64_t rows, cols;
    bool optional; /* a bias, or the output matrix */
} tensor_slot;

/* Sets the type, and the data or the maker, of a tensor whose shape is set. Leaves an absent optional one alone. */
typedef bool tensor_finder(void *context, const tensor_slot *slot, model_tensor *tensor, GError **error);

/* Gives n_kv_heads, head_dim and rope_dims their defaults if they are 0, and checks the limits. */
bool loader_check_config(model_config *c, GError **error);

tensor_slot loader_slot(const model_config *config, tensor_role role, size_t layer, size_t expert);

/* Finds every tensor that the checked configuration calls for. */
bool loader_bind(model_file *model, tensor_finder *find, void *context, GError **error);

typedef struct {
    const char *name;
    bool gguf_half_split; /* GGUF reorders the rows of Q and K for the others, so that pairs are neighbours */
    bool windowed;        /* config.json's sliding_window holds with no further switch */
    bool experts;
} model_architecture;

/* NULL, and an error that names it, for one that assay cannot run. */
const model_architecture *loader_architecture(const char *name, GError **error);

/* RoPE scaling as model->rope_factors, from the checked configuration. Llama 3's leaves the pairs that turn more than
 * `high` times in the original context, slows those that turn less than `low` times by `factor`, and blends between. */
typedef struct {
    double factor, low, high, original_context; /* linear: `factor` alone */
} rope_scaling;

bool loader_scale_rope(model_file *model, rope_scaling scaling, GError **error);
