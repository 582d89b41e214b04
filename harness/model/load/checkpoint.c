/* karpathy/llama2.c's checkpoints and tokenizer.bin. A checkpoint is a header, then each role's tensors for all layers,
 * with no names: only its exact size shows that it is whole. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "model/family/architecture.h"
#include "model/load/loader.h"
#include "model/load/settings.h"
#include "model/text/vocabulary.h"

enum { MAGIC = 0x616B3432, LEGACY_HEADER_BYTES = 28, HEADER_BYTES = 256, SHARED_AT = 36, GROUP_AT = 37 };

typedef enum { ONE, DIM, HIDDEN, KV_DIM, VOCAB, EXTENT_COUNT } extent;

typedef struct {
    const char *name; /* as GGUF has it */
    extent rows, cols;
    bool in_layers;
} role;

/* In the order of the legacy layout. */
static const role roles[] = {
    {"token_embd.weight", VOCAB, DIM},
    {"attn_norm.weight", ONE, DIM, .in_layers = true},
    {"attn_q.weight", DIM, DIM, .in_layers = true},
    {"attn_k.weight", KV_DIM, DIM, .in_layers = true},
    {"attn_v.weight", KV_DIM, DIM, .in_layers = true},
    {"attn_output.weight", DIM, DIM, .in_layers = true},
    {"ffn_norm.weight", ONE, DIM, .in_layers = true},
    {"ffn_gate.weight", HIDDEN, DIM, .in_layers = true},
    {"ffn_down.weight", DIM, HIDDEN, .in_layers = true},
    {"ffn_up.weight", HIDDEN, DIM, .in_layers = true},
    {"output_norm.weight", ONE, DIM},
};
static const role output_role = {"output.weight", VOCAB, DIM};

typedef struct {
    model_source *source;
    const uint8_t *data;
    uint64_t size, at; /* `at` may pass the size, to tell how long the file should be */
    int version;       /* 0: legacy */
    bool tied;
    uint64_t group; /* version 2: the values that share a scale */
    uint64_t extents[EXTENT_COUNT], n_layers;
    uint64_t rope_values; /* of a table that the legacy layout has, and that nothing reads */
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

/* Gives the header's counts to the source as GGUF's settings, which also holds them to their limits. */
static void read_counts(checkpoint *c, const uint8_t *words)
{
    static const struct {
        const char *key;
        size_t most;
    } keys[] = {
        {"embedding_length", SETTINGS_MAX_WIDTH},
        {"feed_forward_length", SETTINGS_MAX_HIDDEN},
        {"block_count", SETTINGS_MAX_LAYERS},
        {"attention.head_count", SETTINGS_MAX_HEADS},
        {"attention.head_count_kv", SETTINGS_MAX_HEADS},
        {"vocab_size", VOCAB_MAX_TOKENS},
        {"context_length", SETTINGS_MAX_CONTEXT},
    };
    enum { AT_DIM, AT_HIDDEN, AT_LAYERS, AT_HEADS, AT_KV_HEADS, AT_VOCAB, AT_CONTEXT };
    uint64_t counts[G_N_ELEMENTS(keys)];
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        int64_t stored = i == AT_VOCAB ? ABS(word(words, i)) : word(words, i);
        json_object_set_new(c->source->settings, keys[i].key, json_integer(stored));
        counts[i] = settings_size(c->source, NULL, keys[i].key, 0, keys[i].most);
    }
    uint64_t head_dim = counts[AT_DIM] / counts[AT_HEADS];
    c->extents[ONE] = 1;
    c->extents[DIM] = counts[AT_DIM];
    c->extents[HIDDEN] = counts[AT_HIDDEN];
    c->extents[KV_DIM] = counts[AT_KV_HEADS] * head_dim;
    c->extents[VOCAB] = counts[AT_VOCAB];
    c->n_layers = counts[AT_LAYERS];
    c->rope_values = c->version ? 0 : counts[AT_CONTEXT] * head_dim;
}

static bool read_header(checkpoint *c, GError **error)
{
    bool versioned = c->size >= 4 && word(c->data, 0) == MAGIC;
    c->at = versioned ? HEADER_BYTES : LEGACY_HEADER_BYTES;
    if (c->size < c->at)
        return fail(error, ERROR_INPUT, "truncated: it ends within its header");
    c->version = versioned ? (int)word(c->data, 1) : 0;
    if (versioned && c->version != 1 && c->version != 2)
        return fail(error, ERROR_INPUT, "version %d of llama2.c's checkpoints is not supported", c->version);
    const uint8_t *counts = c->data + (versioned ? 8 : 0);
    c->tied = versioned ? c->data[SHARED_AT] : word(counts, 5) > 0;
    c->group = c->version == 2 ? (uint32_t)word(c->data + GROUP_AT, 0) : 0;
    if (c->version == 2 && !c->group)
        return fail(error, ERROR_INPUT, "the group size is 0");
    read_counts(c, counts);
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

static model_tensor int8_tensor(const checkpoint *c, const uint8_t *data, uint64_t rows, uint64_t cols)
{
    size_t block = ref_formats[REF_Q8_F32].block_values;
    bool in_blocks = c->group % block == 0 && cols % block == 0;
    int8_matrix matrix = {.quants = data, .scales = data + rows * cols, .group = c->group};
    return (model_tensor){.type = in_blocks ? REF_Q8_F32 : REF_F32,
                          .make_row = in_blocks ? interleave_row : widen_row,
                          .maker = model_keep(c->source->model, g_memdup2(&matrix, sizeof matrix))};
}

static void add_tensor(checkpoint *c, const role *r, const char *name)
{
    uint64_t rows = c->extents[r->rows], cols = c->extents[r->cols], values = rows * cols, start = c->at;
    bool is_int8 = c->group && r->rows != ONE;
    if (is_int8 && values % c->group)
        source_fail(c->source, "groups of %" PRIu64 " do not divide a matrix of %" PRIu64 " values", c->group, values);
    c->at += is_int8 ? values + values / c->group * sizeof(float) : values * sizeof(float);
    if (c->at > c->size || c->source->error)
        return;
    const uint8_t *data = c->data + start;
    table_tensor tensor = {.all = is_int8 ? int8_tensor(c, data, rows, cols) : (model_tensor){.data = data},
                           .shape = table_shape_of(1, rows, cols)};
    table_add(c->source->table, name, tensor, &c->source->error);
}

static void add_role(checkpoint *c, const role *r)
{
    if (!r->in_layers)
        add_tensor(c, r, r->name);
    for (uint64_t layer = 0; r->in_layers && layer < c->n_layers; layer++) {
        g_autofree char *name = g_strdup_printf("blk.%" PRIu64 ".%s", layer, r->name);
        add_tensor(c, r, name);
    }
}

/* The later versions have all norms first. */
static void lay_out(checkpoint *c)
{
    for (size_t i = 0; c->version && i < G_N_ELEMENTS(roles); i++)
        if (roles[i].rows == ONE)
            add_role(c, &roles[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (!c->version || roles[i].rows != ONE)
            add_role(c, &roles[i]);
    c->at += c->rope_values * sizeof(float);
    if (!c->tied)
        add_role(c, &output_role);
    if (c->at != c->size)
        source_fail(c->source, "%s: it has %" PRIu64 " bytes, and its header calls for %" PRIu64,
                    c->size < c->at ? "truncated" : "too long", c->size, c->at);
}

static bool open_checkpoint(model_file *model, const char *path, GError **error)
{
    GBytes *file = model_map(model, path, error);
    if (!file)
        return false;
    g_auto(model_source) s = source_for(model);
    checkpoint c = {.source = &s, .data = g_bytes_get_data(file, NULL), .size = g_bytes_get_size(file)};
    if (!architecture_choose(&s, "llama", error) || !read_header(&c, error))
        return false;
    lay_out(&c);
    return architecture_read(&s, error);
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
