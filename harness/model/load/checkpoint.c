/* karpathy/llama2.c's checkpoints and tokenizer.bin. A checkpoint is a header, then each role's tensors for all layers,
 * with no names: only its exact size shows that it is whole. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "model/load/loader.h"
#include "model/text/vocabulary.h"

enum { MAGIC = 0x616B3432, LEGACY_HEADER_BYTES = 28, HEADER_BYTES = 256, SHARED_AT = 36, GROUP_AT = 37 };

static const tensor_role legacy_order[] = {
    ROLE_EMBEDDING, ROLE_ATTENTION_NORM, ROLE_Q,    ROLE_K,  ROLE_V,           ROLE_O,
    ROLE_FFN_NORM,  ROLE_GATE,           ROLE_DOWN, ROLE_UP, ROLE_OUTPUT_NORM, ROLE_OUTPUT,
};
static const tensor_role versioned_order[G_N_ELEMENTS(legacy_order)] = {
    ROLE_ATTENTION_NORM, ROLE_FFN_NORM, ROLE_OUTPUT_NORM, ROLE_EMBEDDING, ROLE_Q, ROLE_K, ROLE_V, ROLE_O,
    ROLE_GATE,           ROLE_DOWN,     ROLE_UP,          ROLE_OUTPUT,
};

typedef struct {
    model_file *model;
    const uint8_t *data;
    int version; /* 0: legacy */
    bool tied;
    uint64_t group;                                 /* version 2: the values that share a scale */
    uint64_t start[ROLE_COUNT], stride[ROLE_COUNT]; /* the stride of an absent role is 0 */
} checkpoint;

static int64_t word(const uint8_t *data, size_t index)
{
    return (int64_t)ref_load(REF_I32, data, index);
}

bool checkpoint_recognise(GBytes *file)
{
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(file, &size);
    if (size >= 4 && word(data, 0) == MAGIC)
        return true;
    /* The legacy layout has no magic, but seven counts, of which the vocabulary's may be negative. */
    for (size_t i = 0; i < LEGACY_HEADER_BYTES / 4; i++)
        if (size < LEGACY_HEADER_BYTES || (word(data, i) < 1 && i != 5) || word(data, i) > 1 << 24)
            return false;
    return true;
}

static bool read_header(checkpoint *c, size_t size, GError **error)
{
    bool versioned = size >= 4 && word(c->data, 0) == MAGIC;
    if (size < (versioned ? HEADER_BYTES : LEGACY_HEADER_BYTES))
        return fail(error, ERROR_INPUT, "truncated: it ends within its header");
    c->version = versioned ? (int)word(c->data, 1) : 0;
    if (versioned && c->version != 1 && c->version != 2)
        return fail(error, ERROR_INPUT, "version %d of llama2.c's checkpoints is not supported", c->version);
    const uint8_t *counts = c->data + (versioned ? 8 : 0);
    c->tied = versioned ? c->data[SHARED_AT] : word(counts, 5) > 0;
    c->group = c->version == 2 ? (uint32_t)word(c->data + GROUP_AT, 0) : 0;
    if (c->version == 2 && !c->group)
        return fail(error, ERROR_INPUT, "the group size is 0");
    c->model->config = (model_config){
        .dim = (uint32_t)word(counts, 0),
        .hidden = (uint32_t)word(counts, 1),
        .n_layers = (uint32_t)word(counts, 2),
        .n_heads = (uint32_t)word(counts, 3),
        .n_kv_heads = (uint32_t)word(counts, 4),
        .vocab = (size_t)ABS(word(counts, 5)),
        .context = (uint32_t)word(counts, 6),
        .norm_eps = 1e-5F,
        .rope_base = 10000,
    };
    return loader_check_config(&c->model->config, error);
}

static bool is_int8(const checkpoint *c, tensor_role role)
{
    return c->group && role != ROLE_ATTENTION_NORM && role != ROLE_FFN_NORM && role != ROLE_OUTPUT_NORM;
}

static bool lay_out(checkpoint *c, uint64_t size, GError **error)
{
    const model_config *config = &c->model->config;
    uint64_t at = c->version ? HEADER_BYTES : LEGACY_HEADER_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(legacy_order); i++) {
        tensor_role role = (c->version ? versioned_order : legacy_order)[i];
        if (role == ROLE_OUTPUT && !c->version)
            at += config->context * config->head_dim * sizeof(float); /* a RoPE table that nothing reads */
        if (role == ROLE_OUTPUT && c->tied)
            continue;
        tensor_slot slot = loader_slot(config, role, 0, 0);
        uint64_t values = slot.rows * slot.cols;
        if (is_int8(c, role) && values % c->group)
            return fail(error, ERROR_INPUT, "groups of %" PRIu64 " do not divide a matrix of %" PRIu64 " values",
                        c->group, values);
        c->start[role] = at;
        c->stride[role] = is_int8(c, role) ? values + values / c->group * sizeof(float) : values * sizeof(float);
        at += c->stride[role] * (role >= ROLE_ATTENTION_NORM ? config->n_layers : 1);
    }
    if (at != size)
        return fail(error, ERROR_INPUT, "%s: it has %" PRIu64 " bytes, and its header calls for %" PRIu64,
                    size < at ? "truncated" : "too long", size, at);
    return true;
}

/* Version 2 keeps a matrix's bytes, then its scales. Groups run on from one row into the next. */
typedef struct {
    const uint8_t *quants, *scales;
    uint64_t group;
} int8_matrix;

static void interleave_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const int8_matrix *m = tensor->maker;
    const ref_format *format = &ref_formats[REF_Q8_F32];
    for (uint64_t at = row * tensor->cols; at < (row + 1) * tensor->cols; at += format->block_values) {
        memcpy(data, m->scales + at / m->group * sizeof(float), sizeof(float));
        memcpy(data + sizeof(float), m->quants + at, format->block_values);
        data += format->block_bytes;
    }
}

static void widen_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const int8_matrix *m = tensor->maker;
    for (uint64_t col = 0, at = row * tensor->cols; col < tensor->cols; col++, at++)
        ref_store(REF_F32, data, col, ref_load(REF_I8, m->quants, at) * ref_load(REF_F32, m->scales, at / m->group));
}

static bool find(void *context, const tensor_slot *slot, model_tensor *tensor, GError **error G_GNUC_UNUSED)
{
    const checkpoint *c = context;
    if (!c->stride[slot->role])
        return true;
    const uint8_t *data = c->data + c->start[slot->role] + slot->layer * c->stride[slot->role];
    if (!is_int8(c, slot->role)) {
        tensor->data = data;
        return true;
    }
    size_t block = ref_formats[REF_Q8_F32].block_values;
    bool in_blocks = c->group % block == 0 && slot->cols % block == 0;
    int8_matrix matrix = {.quants = data, .scales = data + slot->rows * slot->cols, .group = c->group};
    tensor->make_row = in_blocks ? interleave_row : widen_row;
    tensor->type = in_blocks ? REF_Q8_F32 : REF_F32;
    tensor->maker = loader_keep(c->model, g_memdup2(&matrix, sizeof matrix));
    return true;
}

static bool open_checkpoint(model_file *model, const char *path, GError **error)
{
    GBytes *file = loader_map(model, path, error);
    if (!file)
        return false;
    size_t size = 0;
    checkpoint c = {.model = model, .data = g_bytes_get_data(file, &size)};
    model->architecture = "llama";
    return read_header(&c, size, error) && lay_out(&c, size, error) && loader_bind(model, find, &c, error);
}

/* The longest token's length, then a score, a length and a text for each token. */
static bool read_tokens(tokenizer *t, const uint8_t *data, size_t size, GError **error)
{
    if (size < 4 || word(data, 0) < 1 || word(data, 0) > VOCAB_MAX_TOKEN_BYTES)
        return fail(error, ERROR_INPUT, "not a tokenizer: neither llama2.c's tokenizer.bin, tokenizer.json nor GGUF");
    for (size_t at = 4; at < size;) {
        uint32_t length = size - at >= 8 ? (uint32_t)word(data + at, 1) : 0;
        if (size - at < 8 + (uint64_t)length)
            return fail(error, ERROR_INPUT, "truncated, or no tokenizer: it ends within token %zu", tokenizer_size(t));
        vocab_token token = {
            .text = (const char *)data + at + 8,
            .length = length,
            .score = (float)ref_load(REF_F32, data + at, 0),
        };
        if (!vocab_add(t, token, error))
            return false;
        at += 8 + length;
    }
    return true;
}

tokenizer *tokenizer_bin_read(const char *path, GError **error)
{
    enum { FIRST_BYTE = 3 };
    g_autoptr(GBytes) file = file_map(path, error);
    g_autoptr(tokenizer) t = vocab_new(SPELL_AS_IS);
    t->prefix = PREFIX_FIRST;
    t->bos = 1;
    t->adds_bos = true;
    if (!file || !read_tokens(t, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error))
        return NULL;
    if (tokenizer_size(t) < FIRST_BYTE + 256)
        return fail_null(error, ERROR_INPUT, "truncated: %zu tokens are too few to hold the bytes", tokenizer_size(t));
    for (int byte = 0; byte < 256; byte++)
        t->byte_tokens[byte] = FIRST_BYTE + byte;
    return vocab_index(t, error) ? g_steal_pointer(&t) : NULL;
}

static tokenizer *open_tokenizer_beside(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(folder, "tokenizer.bin", NULL);
    const char *found = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : "tokenizer.bin";
    if (!g_file_test(found, G_FILE_TEST_EXISTS))
        return fail_null(error, ERROR_INPUT,
                         "a checkpoint has no vocabulary, and no tokenizer.bin is beside it or in the working folder");
    tokenizer *t = tokenizer_bin_read(found, error);
    if (!t)
        g_prefix_error(error, "%s: ", found);
    return t;
}

const model_format checkpoint_format = {.open = open_checkpoint, .open_tokenizer = open_tokenizer_beside};
