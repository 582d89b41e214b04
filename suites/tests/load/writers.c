#include "writers.h"

#include <jansson.h>
#include <math.h>

#include "base/file.h"

const char PIECES_KEYS[] = "{'tokenizer.ggml.model': 'llama',"
                           "'tokenizer.ggml.tokens': ['<unk>', '<s>', '</s>', '<0x0A>', '▁', 'a', 'b', 'ab', '▁a'],"
                           "'tokenizer.ggml.scores': [0.0, 0.0, 0.0, 0.0, -9.0, -9.0, -9.0, -1.0, -2.0],"
                           "'tokenizer.ggml.token_type': [2, 3, 3, 6, 1, 1, 1, 1, 1]}";
const char BPE_KEYS[] =
    "{'tokenizer.ggml.model': 'gpt2', 'tokenizer.ggml.pre': 'gpt-2', 'tokenizer.ggml.bos_token_id': 0,"
    "'tokenizer.ggml.tokens': ['<|im_start|>', '<|im_end|>', 'Ġ', 'a', '1', '11', '1111', 'Ġa', 'aa'],"
    "'tokenizer.ggml.token_type': [3, 3, 1, 1, 1, 1, 1, 1, 1],"
    "'tokenizer.ggml.merges': ['1 1', '11 11', 'Ġ a']}";
const char PIECES_JSON[] =
    "{'added_tokens': [{'id': 1, 'content': '<s>', 'special': true}, {'id': 2, 'content': '</s>', 'special': true}],"
    "'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁', 'prepend_scheme': 'first', 'split': false},"
    "'post_processor': {'type': 'TemplateProcessing', 'single': [{'SpecialToken': {'id': '<s>'}},"
    "  {'Sequence': {'id': 'A'}}],"
    "  'special_tokens': {'<s>': {'ids': [1]}}},"
    "'model': {'type': 'BPE', 'unk_token': '<unk>', 'byte_fallback': true, 'merges': ['a b', '▁ a'],"
    "  'vocab': {'<unk>': 0, '<s>': 1, '</s>': 2, '<0x0A>': 3, '▁': 4, 'a': 5, 'b': 6, 'ab': 7, '▁a': 8}}}";
const char BPE_JSON[] =
    "{'added_tokens': [{'id': 9, 'content': '<x>', 'rstrip': true}, {'id': 10, 'content': '<x>y', 'lstrip': true}],"
    "'normalizer': {'type': 'NFC'}, 'pre_tokenizer': {'type': 'Sequence', 'pretokenizers': ["
    "  {'type': 'Digits', 'individual_digits': true}, {'type': 'ByteLevel', 'add_prefix_space': false}]},"
    "'model': {'type': 'BPE', 'merges': [['1', '1'], ['Ġ', 'a'], ['Ã', '¡']],"
    "  'vocab': {'Ġ': 0, 'a': 1, '1': 2, '11': 3, 'Ġa': 4, 'Ã': 5, '¡': 6, 'Ã¡': 7, 'y': 8}}}";

typedef struct {
    char *name;
    ref_type type;
    uint64_t cols, rows, depth;
    GString *data;
} entry;

struct draft {
    json_t *keys;
    GPtrArray *tensors;
};

static void entry_free(void *pointer)
{
    entry *e = pointer;
    g_free(e->name);
    g_string_free(e->data, true);
    g_free(e);
}

static entry *find_entry(const draft *d, const char *name)
{
    for (guint i = 0; i < d->tensors->len; i++)
        if (g_str_equal(((entry *)d->tensors->pdata[i])->name, name))
            return d->tensors->pdata[i];
    return NULL;
}

static void put_tensor(GString *out, const model_tensor *tensor)
{
    g_autoptr(GBytes) bytes = tensor_bytes(tensor);
    g_string_append_len(out, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

/* A name that is given again makes a stack. */
void draft_add(draft *d, const char *name, const model_tensor *tensor)
{
    entry *e = find_entry(d, name);
    if (!e) {
        e = g_memdup2(&(entry){g_strdup(name), tensor->type, tensor->cols, tensor->rows, 0, g_string_new(NULL)},
                      sizeof *e);
        g_ptr_array_add(d->tensors, e);
    }
    e->depth++;
    if (g_str_has_suffix(name, "gate_up_proj")) {
        e->rows = 2 * tensor->rows;
        e->depth = e->data->len / ref_bytes(e->type, e->rows * e->cols) + 1;
    }
    put_tensor(e->data, tensor);
}

void draft_remove(draft *d, const char *name)
{
    ck_assert(g_ptr_array_remove(d->tensors, find_entry(d, name)));
}

void draft_set(draft *d, const char *keys)
{
    g_autofree char *text = g_strdelimit(g_strdup(keys), "'", '"');
    ck_assert_msg(json_object_update_new(d->keys, json_loads(text, 0, NULL)) == 0, "bad JSON: %s", text);
}

/* In the order of tensors_of(): the ends, a layer, then the feed-forward network as dense, by expert and stacked. */
static const char *const gguf_names[] = {
    "token_embd.weight",  "output_norm.weight",  "output.weight",       "attn_norm.weight",  "attn_q.weight",
    "attn_k.weight",      "attn_v.weight",       "attn_output.weight",  "attn_q.bias",       "attn_k.bias",
    "attn_v.bias",        "ffn_norm.weight",     "ffn_gate_inp.weight", "ffn_gate.weight",   "ffn_up.weight",
    "ffn_down.weight",    "ffn_gate.@.weight",   "ffn_up.@.weight",     "ffn_down.@.weight", "ffn_gate_exps.weight",
    "ffn_up_exps.weight", "ffn_down_exps.weight"};
static const char *const hf_names[] = {"model.embed_tokens.weight",
                                       "model.norm.weight",
                                       "lm_head.weight",
                                       "input_layernorm.weight",
                                       "self_attn.q_proj.weight",
                                       "self_attn.k_proj.weight",
                                       "self_attn.v_proj.weight",
                                       "self_attn.o_proj.weight",
                                       "self_attn.q_proj.bias",
                                       "self_attn.k_proj.bias",
                                       "self_attn.v_proj.bias",
                                       "post_attention_layernorm.weight",
                                       "block_sparse_moe.gate.weight",
                                       "mlp.gate_proj.weight",
                                       "mlp.up_proj.weight",
                                       "mlp.down_proj.weight",
                                       "block_sparse_moe.experts.@.w1.weight",
                                       "block_sparse_moe.experts.@.w3.weight",
                                       "block_sparse_moe.experts.@.w2.weight",
                                       "mlp.experts.gate_up_proj",
                                       "mlp.experts.gate_up_proj",
                                       "mlp.experts.down_proj"};

static void add_tensors(draft *d, const model_file *model, naming names)
{
    enum { ENDS = 3, SHARED = 10, FFN = 3 };
    bool hf = names >= NAMES_HF, stacked = names == NAMES_GGUF_STACKED || names == NAMES_HF_STACKED;
    size_t experts = model->config.n_experts, each = SHARED + FFN * MAX(experts, 1);
    g_autoptr(GPtrArray) tensors = tensors_of(model);
    for (size_t i = 0; i < tensors->len; i++) {
        size_t within = i < ENDS ? 0 : (i - ENDS) % each, role = i < ENDS ? i : ENDS + within;
        if (within >= SHARED)
            role = ENDS + SHARED + (within - SHARED) % FFN + FFN * (experts ? 1 + stacked : 0);
        g_autoptr(GString) name = g_string_new(NULL);
        if (i >= ENDS)
            g_string_printf(name, "%s.%zu.", hf ? "model.layers" : "blk", (i - ENDS) / each);
        g_string_append(name, (hf ? hf_names : gguf_names)[role]);
        g_string_replace(name, "@", (char[]){(char)('0' + (within - SHARED) / FFN), 0}, 1);
        if (((model_tensor *)tensors->pdata[i])->rows)
            draft_add(d, name->str, tensors->pdata[i]);
    }
}

static json_t *keys_of(const model_config *c, naming names)
{
    int dim = (int)c->dim, hidden = (int)c->hidden, layers = (int)c->n_layers, heads = (int)c->n_heads,
        kv = (int)c->n_kv_heads, experts = (int)c->n_experts, used = (int)c->n_experts_used;
    if (names >= NAMES_HF)
        return json_pack("{ss si si si si si si si si sf}", "model_type", experts ? "mixtral" : "llama", "hidden_size",
                         dim, "intermediate_size", hidden, "num_hidden_layers", layers, "num_attention_heads", heads,
                         "num_key_value_heads", kv, "num_local_experts", experts, "num_experts_per_tok", used,
                         "vocab_size", (int)c->vocab, "rms_norm_eps", c->norm_eps);
    return json_pack("{ss si si si si si si si}", "general.architecture", "llama", "llama.embedding_length", dim,
                     "llama.feed_forward_length", hidden, "llama.block_count", layers, "llama.attention.head_count",
                     heads, "llama.attention.head_count_kv", kv, "llama.expert_count", experts,
                     "llama.expert_used_count", used);
}

draft *draft_of(const model_file *model, naming names)
{
    draft *d = g_new(draft, 1);
    *d = (draft){model ? keys_of(&model->config, names) : json_object(), g_ptr_array_new_with_free_func(entry_free)};
    if (model)
        add_tensors(d, model, names);
    return d;
}

void draft_free(draft *d)
{
    json_decref(d->keys);
    g_ptr_array_unref(d->tensors);
    g_free(d);
}

static void put(GString *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        g_string_append_c(out, (char)(value >> 8 * i));
}

static void put_float(GString *out, double value)
{
    g_string_append_len(out, (const char *)&(float){(float)value}, sizeof(float));
}

static void put_text(GString *out, const char *text)
{
    put(out, strlen(text), 8);
    g_string_append(out, text);
}

static void pad(GString *out, size_t alignment)
{
    while (out->len % alignment)
        g_string_append_c(out, 0);
}

static const char *save(const char *name, const GString *bytes)
{
    g_autoptr(GError) error = NULL;
    const char *path = test_write(name, "");
    REQUIRE(file_write(path, bytes->str, bytes->len, &error), error);
    return path;
}

static void put_value(GString *out, const json_t *value, bool typed)
{
    const json_t *sample = json_is_array(value) ? json_array_get(value, 0) : value;
    if (json_is_array(value))
        put(out, 9, 4);
    if (typed)
        put(out, json_is_string(sample) ? 8 : json_is_boolean(sample) ? 7 : json_is_real(sample) ? 6 : 4, 4);
    if (json_is_string(value))
        put_text(out, json_string_value(value));
    else if (json_is_real(value))
        put_float(out, json_real_value(value));
    else if (json_is_array(value))
        put(out, json_array_size(value), 8);
    else
        put(out, (uint64_t)json_integer_value(value) + json_is_true(value), json_is_boolean(value) ? 1 : 4);
    for (size_t i = 0; i < json_array_size(value); i++)
        put_value(out, json_array_get(value, i), false);
}

/* Part p of n holds every nth tensor. */
static GString *gguf_bytes(const draft *d, json_t *keys, size_t part, size_t parts)
{
    static const uint32_t types[REF_TYPE_COUNT] = {
        [REF_F16] = 1,  [REF_BF16] = 30, [REF_Q4_0] = 2,  [REF_Q4_1] = 3, [REF_Q5_0] = 6,
        [REF_Q8_0] = 8, [REF_Q4_K] = 12, [REF_Q5_K] = 13, [REF_Q6_K] = 14};
    json_int_t asked = json_integer_value(json_object_get(keys, "general.alignment"));
    size_t alignment = asked ? (size_t)asked : 32;
    GString *out = g_string_new("GGUF");
    put(out, 3, 4);
    put(out, (d->tensors->len + parts - 1 - part) / parts, 8);
    put(out, 0, 8);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(keys, key, value) {
        if (json_is_null(value))
            continue;
        out->str[16]++;
        put_text(out, key);
        put_value(out, value, true);
    }
    g_autoptr(GString) data = g_string_new(NULL);
    for (size_t i = part; i < d->tensors->len; i += parts) {
        const entry *e = d->tensors->pdata[i];
        size_t rank = e->depth > 1 ? 3 : e->rows > 1 ? 2 : 1;
        put_text(out, e->name);
        put(out, rank, 4);
        for (size_t r = 0; r < rank; r++)
            put(out, (uint64_t[]){e->cols, e->rows, e->depth}[r], 8);
        put(out, types[e->type], 4);
        pad(data, alignment);
        put(out, data->len, 8);
        g_string_append_len(data, e->data->str, (gssize)e->data->len);
    }
    pad(out, data->len ? alignment : 1);
    return g_string_append_len(out, data->str, (gssize)data->len);
}

const char *write_gguf(const draft *d, const char *name, size_t parts)
{
    const char *path = NULL;
    for (size_t part = parts; part--;) {
        json_auto_t *keys = part ? json_object() : json_copy(d->keys);
        if (parts > 1)
            json_object_update_new(keys, json_pack("{si si si}", "split.no", (int)part, "split.count", (int)parts,
                                                   "split.tensors.count", (int)d->tensors->len));
        g_autofree char *file = parts > 1 ? g_strdup_printf("%s-%05zu-of-%05zu.gguf", name, part + 1, parts)
                                          : g_strconcat(name, ".gguf", NULL);
        g_autoptr(GString) bytes = gguf_bytes(d, keys, part, parts);
        path = save(file, bytes);
    }
    return path;
}

static json_t *describe(const entry *e, size_t offset)
{
    json_t *shape = json_pack("[I I I]", (json_int_t)e->depth, (json_int_t)e->rows, (json_int_t)e->cols);
    while (json_integer_value(json_array_get(shape, 0)) == 1)
        json_array_remove(shape, 0);
    g_autofree char *type = g_ascii_strup(ref_type_names[e->type], -1);
    return json_pack("{ss so s[I I]}", "dtype", type, "shape", shape, "data_offsets", (json_int_t)offset,
                     (json_int_t)offset + (json_int_t)e->data->len);
}

static void save_json(const char *folder, const char *name, const json_t *root)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = json_dumps(root, 0);
    test_write(path, text);
}

const char *write_folder(const draft *d, const char *name, size_t shards)
{
    json_auto_t *index = json_pack("{s{}}", "weight_map");
    for (size_t shard = 0; shard < shards; shard++) {
        g_autofree char *file = shards > 1 ? g_strdup_printf("%zu.safetensors", shard) : g_strdup("model.safetensors");
        json_auto_t *header = json_pack("{s{ss}}", "__metadata__", "format", "pt");
        g_autoptr(GString) data = g_string_new(NULL);
        for (size_t i = shard; i < d->tensors->len; i += shards) {
            const entry *e = d->tensors->pdata[i];
            json_object_set_new(header, e->name, describe(e, data->len));
            json_object_set_new(json_object_get(index, "weight_map"), e->name, json_string(file));
            g_string_append_len(data, e->data->str, (gssize)e->data->len);
        }
        g_autofree char *text = json_dumps(header, JSON_COMPACT), *path = g_build_filename(name, file, NULL);
        g_autoptr(GString) out = g_string_new(NULL);
        put_text(out, text);
        save(path, g_string_append_len(out, data->str, (gssize)data->len));
    }
    if (shards > 1)
        save_json(name, "model.safetensors.index.json", index);
    save_json(name, "config.json", d->keys);
    return test_scratch(name);
}

static void put_int8(GString *out, const model_tensor *tensor, size_t group)
{
    g_autofree double *values = tensor_values(tensor);
    g_autoptr(GString) scales = g_string_new(NULL);
    for (const double *at = values; at < values + tensor->rows * tensor->cols; at += group) {
        double scale = 0;
        for (size_t i = 0; i < group; i++)
            scale = fmax(scale, fabs(at[i]) / 127);
        put_float(scales, scale);
        for (size_t i = 0; i < group; i++)
            put(out, (uint64_t)lrint(at[i] / scale), 1);
    }
    g_string_append_len(out, scales->str, (gssize)scales->len);
}

const char *write_checkpoint(const model_file *model, const char *name, int version, bool tied, size_t group)
{
    const model_config *c = &model->config;
    g_autoptr(GString) out = g_string_new(version ? "24ka" : "");
    put(out, (uint64_t)version, version ? 4 : 0);
    size_t counts[] = {
        c->dim, c->hidden, c->n_layers, c->n_heads, c->n_kv_heads, version || tied ? c->vocab : -c->vocab, c->context};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        put(out, counts[i], 4);
    if (version) {
        put(out, group << 8 | tied, 5);
        pad(out, 256);
    }
    /* Capitals are not in a layer. 1, 2 and 3 are the matrices that llama2.c calls w1, w2 and w3. */
    static const char letters[] = "ENOafqkvo123";
    for (const char *role = version ? "afNEqkvo123O" : "Eaqkvof123NO"; *role; role++) {
        for (size_t i = 0; *role == 'O' && !version && i < c->context * c->head_dim; i++)
            put_float(out, 0);
        size_t count = g_ascii_isupper(*role) ? *role != 'O' || !tied : c->n_layers;
        for (const model_layer *l = model->layers; l < model->layers + count; l++) {
            const model_tensor *tensors[] = {&model->embedding,
                                             &model->output_norm,
                                             &model->output,
                                             &l->attention_norm,
                                             &l->ffn_norm,
                                             &l->q,
                                             &l->k,
                                             &l->v,
                                             &l->o,
                                             &l->ffn.gate,
                                             &l->ffn.down,
                                             &l->ffn.up};
            const model_tensor *tensor = tensors[strchr(letters, *role) - letters];
            if (version == 2 && tensor->rows > 1)
                put_int8(out, tensor, group);
            else
                put_tensor(out, tensor);
        }
    }
    return save(name, out);
}

const char *write_json(const char *name, const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return test_write(name, json);
}

void patch_file(const char *path, const char *marker, size_t skip, const void *bytes, size_t size)
{
    size_t length = 0;
    g_autofree char *data = file_read(path, &length, NULL);
    char *at = memmem(data, length, marker, strlen(marker));
    REQUIRE(at, NULL);
    memcpy(at + strlen(marker) + skip, bytes, size);
    ck_assert(file_write(path, data, length, NULL));
}

const char *write_gguf_vocabulary(const char *keys, const char *more_keys)
{
    g_autoptr(draft) d = draft_of(NULL, NAMES_GGUF);
    draft_set(d, keys);
    draft_set(d, more_keys);
    return write_gguf(d, "vocabulary", 1);
}
