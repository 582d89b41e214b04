/* A model in one GGUF file, or split over several. */
#include <string.h>

#include "model/load/gguf_file.h"

static const table_name names[] = {
    {ROLE_EMBEDDING, "token_embd.weight"},
    {ROLE_OUTPUT_NORM, "output_norm.weight"},
    {ROLE_OUTPUT, "output.weight"},
    {ROLE_ATTENTION_NORM, "blk.#.attn_norm.weight"},
    {ROLE_Q, "blk.#.attn_q.weight"},
    {ROLE_K, "blk.#.attn_k.weight"},
    {ROLE_V, "blk.#.attn_v.weight"},
    {ROLE_O, "blk.#.attn_output.weight"},
    {ROLE_Q_BIAS, "blk.#.attn_q.bias"},
    {ROLE_K_BIAS, "blk.#.attn_k.bias"},
    {ROLE_V_BIAS, "blk.#.attn_v.bias"},
    {ROLE_FFN_NORM, "blk.#.ffn_norm.weight"},
    {ROLE_ROUTER, "blk.#.ffn_gate_inp.weight"},
    {ROLE_GATE, "blk.#.ffn_gate.weight", FOR_DENSE},
    {ROLE_UP, "blk.#.ffn_up.weight", FOR_DENSE},
    {ROLE_DOWN, "blk.#.ffn_down.weight", FOR_DENSE},
    {ROLE_GATE, "blk.#.ffn_gate_exps.weight", FOR_EXPERTS},
    {ROLE_UP, "blk.#.ffn_up_exps.weight", FOR_EXPERTS},
    {ROLE_DOWN, "blk.#.ffn_down_exps.weight", FOR_EXPERTS},
    {ROLE_GATE, "blk.#.ffn_gate.@.weight", FOR_EXPERTS},
    {ROLE_UP, "blk.#.ffn_up.@.weight", FOR_EXPERTS},
    {ROLE_DOWN, "blk.#.ffn_down.@.weight", FOR_EXPERTS},
    {0},
};

static bool add_part(model_file *model, const char *path, uint32_t index, uint32_t count, GHashTable *table,
                     GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT, "part %u of %u is missing: %s", index + 1, count, path);
    g_auto(gguf_file) part = {0};
    bool read = gguf_read(&part, loader_map(model, path, error), error);
    if (read && (gguf_count(&part, "split.no", 0) != index || gguf_count(&part, "split.count", 0) != count))
        return fail(error, ERROR_INPUT, "%s is not part %u of %u", path, index + 1, count);
    if (read && gguf_add_tensors(&part, table, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

#define PART_SUFFIX "-%05u-of-%05u.gguf"

static bool add_other_parts(model_file *model, gguf_file *first, const char *path, GHashTable *table, GError **error)
{
    uint32_t count = gguf_count(first, "split.count", 1);
    g_autofree char *suffix = g_strdup_printf(PART_SUFFIX, 1, count);
    if (count > TABLE_MAX_FILES)
        return fail(error, ERROR_INPUT, "it claims %u parts; the limit is %d", count, TABLE_MAX_FILES);
    if (count > 1 && !g_str_has_suffix(path, suffix))
        return fail(error, ERROR_INPUT, "the other %u parts cannot be found, as its name does not end with %s",
                    count - 1, suffix);
    for (uint32_t i = 1; i < count; i++) {
        g_autofree char *part =
            g_strdup_printf("%.*s" PART_SUFFIX, (int)(strlen(path) - strlen(suffix)), path, i + 1, count);
        if (!add_part(model, part, i, count, table, error))
            return false;
    }
    uint32_t found = g_hash_table_size(table), claimed = gguf_count(first, "split.tensors.count", found);
    return found == claimed || fail(error, ERROR_INPUT, "its parts hold %u tensors of %u", found, claimed);
}

static bool read_config(gguf_file *g, GHashTable *table, model_config *config, GError **error)
{
    const table_tensor *embedding = g_hash_table_lookup(table, names[0].pattern);
    if (!embedding)
        return fail(error, ERROR_INPUT, "the tensor %s is missing", names[0].pattern);
    *config = (model_config){
        .dim = gguf_count(g, ".embedding_length", GGUF_REQUIRED),
        .hidden = gguf_count(g, ".feed_forward_length", GGUF_REQUIRED),
        .n_layers = gguf_count(g, ".block_count", GGUF_REQUIRED),
        .n_heads = gguf_count(g, ".attention.head_count", GGUF_REQUIRED),
        .n_kv_heads = gguf_count(g, ".attention.head_count_kv", 0),
        .head_dim = gguf_count(g, ".attention.key_length", 0),
        .vocab = embedding->extents[1],
        .context = gguf_count(g, ".context_length", 2048),
        .norm_eps = (float)gguf_number(g, ".attention.layer_norm_rms_epsilon", 1e-5),
        .rope_base = (float)gguf_number(g, ".rope.freq_base", 10000),
        .rope_dims = gguf_count(g, ".rope.dimension_count", 0),
        .window = gguf_count(g, ".attention.sliding_window", 0),
        .n_experts = gguf_count(g, ".expert_count", 0),
        .n_experts_used = gguf_count(g, ".expert_used_count", 0),
    };
    return gguf_keys_hold(g, error) && loader_check_config(config, error);
}

static bool read_rope(gguf_file *g, GHashTable *table, model_file *model, GError **error)
{
    loader_quote type = gguf_name(g, ".rope.scaling.type", "linear");
    double factor = gguf_number(g, ".rope.scaling.factor", gguf_number(g, ".rope.scale_linear", 1));
    if (!gguf_keys_hold(g, error))
        return false;
    if (g_str_equal(type.text, "none") || factor == 0)
        factor = 1;
    else if (!g_str_equal(type.text, "linear"))
        return fail(error, ERROR_INPUT, "the RoPE scaling '%s' is not supported", type.text);
    table_tensor *given = g_hash_table_lookup(table, "rope_freqs.weight");
    size_t pairs = model->config.rope_dims / 2;
    if (given && (given->type != REF_F32 || given->bytes != pairs * sizeof(float)))
        return fail(error, ERROR_INPUT, "the tensor rope_freqs.weight is not %zu values of f32", pairs);
    if (given) {
        model->rope_factors = (model_tensor){.type = REF_F32, .rows = 1, .cols = pairs, .data = given->data};
        given->used = true;
    }
    return (!given && factor == 1) || loader_scale_rope(model, (rope_scaling){.factor = factor}, error);
}

static bool open_gguf(model_file *model, const char *path, GError **error)
{
    g_auto(gguf_file) g = {0};
    if (!gguf_read(&g, loader_map(model, path, error), error))
        return false;
    uint32_t part = gguf_count(&g, "split.no", 0);
    if (part)
        return fail(error, ERROR_INPUT, "this is part %u of a split model: name the first", part + 1);
    if (!g.n_tensors && gguf_count(&g, "split.count", 1) <= 1)
        return fail(error, ERROR_INPUT, "it holds no weights");
    const model_architecture *architecture = loader_architecture(gguf_name(&g, "general.architecture", "").text, error);
    if (!architecture)
        return false;
    g.scope = architecture->name;
    model->architecture = architecture->name;
    g_autoptr(GHashTable) table = table_new();
    if (!gguf_add_tensors(&g, table, error) || !add_other_parts(model, &g, path, table, error) ||
        !read_config(&g, table, &model->config, error))
        return false;
    model->config.rope_half_split = architecture->gguf_half_split;
    return read_rope(&g, table, model, error) && table_bind(table, names, model, error);
}

const model_format gguf_format = {.open = open_gguf, .open_tokenizer = gguf_open_tokenizer};
