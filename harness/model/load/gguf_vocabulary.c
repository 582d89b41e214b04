/* The keys under tokenizer.ggml. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "model/load/gguf_file.h"
#include "model/text/vocabulary.h"

static const struct {
    const char *names; /* each between spaces */
    split_pattern pattern;
    bool digits_first; /* digits are cut apart before the pattern runs */
    bool llama3;       /* whole words, and BOS by default */
} pre_tokenizers[] = {
    {" gpt-2 phi-2 mpt olmo ", SPLIT_GPT2},
    {" starcoder smollm refact command-r codeshell exaone minerva-7b ", SPLIT_GPT2, .digits_first = true},
    {" llama3 llama-v3 llama-bpe falcon3 ", SPLIT_LLAMA3, .llama3 = true},
    {" smaug-bpe dbrx ", SPLIT_LLAMA3},
    {" qwen2 deepseek-r1-qwen stablelm2 ", SPLIT_QWEN2},
    {" tekken ", SPLIT_TEKKEN, .llama3 = true},
};

static bool read_pre_tokenizer(gguf_file *g, tokenizer *t, GError **error)
{
    loader_quote name = gguf_name(g, ".pre", "gpt-2");
    g_autofree char *spaced = g_strconcat(" ", name.text, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pre_tokenizers); i++)
        if (strstr(pre_tokenizers[i].names, spaced)) {
            t->whole_words = pre_tokenizers[i].llama3;
            t->adds_bos = pre_tokenizers[i].llama3;
            if (pre_tokenizers[i].digits_first && !splitter_add(&t->splitter, SPLIT_DIGIT, error))
                return false;
            return splitter_add(&t->splitter, pre_tokenizers[i].pattern, error);
        }
    return fail(error, ERROR_INPUT, "the pre-tokenizer '%s' is not supported", name.text);
}

/* Some writers mark an absent token with -1, signed or not. */
static int32_t read_id(gguf_file *g, const char *key, int32_t fallback)
{
    double id = gguf_number(g, key, fallback);
    return id >= 0 && id < INT32_MAX ? (int32_t)id : -1;
}

static bool read_tokens(gguf_file *g, tokenizer *t, GError **error)
{
    static const token_kind kinds[] = {TOKEN_UNUSED, TOKEN_PLAIN,  TOKEN_CONTROL, TOKEN_CONTROL,
                                       TOKEN_ADDED,  TOKEN_UNUSED, TOKEN_BYTE};
    gguf_value texts = gguf_strings(g, ".tokens"), scores = gguf_numbers(g, ".scores"),
               types = gguf_numbers(g, ".token_type");
    if ((scores.count && scores.count != texts.count) || (types.count && types.count != texts.count))
        return fail(error, ERROR_INPUT, "%" PRIu64 " tokens have %" PRIu64 " scores and %" PRIu64 " types", texts.count,
                    scores.count, types.count);
    while (texts.count) {
        double type = types.count ? gguf_next_number(&types) : 1;
        if (!(type >= 0 && type < (double)G_N_ELEMENTS(kinds)))
            return fail(error, ERROR_INPUT, "token %zu has the unknown type %g", tokenizer_size(t), type);
        vocab_token token = {.score = scores.count ? (float)gguf_next_number(&scores) : 0, .kind = kinds[(int)type]};
        token.text = gguf_next_string(&texts, &token.length);
        if (!vocab_add(t, token, error))
            return false;
    }
    return gguf_keys_hold(g, error) && vocab_index(t, error);
}

static bool read_merges(gguf_file *g, tokenizer *t, GError **error)
{
    gguf_value merges = gguf_strings(g, ".merges");
    if (!merges.count)
        return fail(error, ERROR_INPUT, "the BPE vocabulary has no merges");
    t->by_merges = true;
    while (merges.count) {
        uint32_t length = 0;
        const char *pair = gguf_next_string(&merges, &length);
        const char *space = memchr(pair, ' ', length);
        if (!vocab_add_merge(t, pair, length, space ? (size_t)(space - pair) : length, error))
            return false;
    }
    return true;
}

static bool read_vocabulary(gguf_file *g, tokenizer *t, GError **error)
{
    bool pieces = t->spelling == SPELL_SPACE_MARK;
    t->adds_bos = pieces;
    if (!pieces && !read_pre_tokenizer(g, t, error))
        return false;
    t->adds_bos = gguf_count(g, ".add_bos_token", t->adds_bos);
    t->prefix = pieces && gguf_count(g, ".add_space_prefix", true) ? PREFIX_ALL : PREFIX_NONE;
    t->bos = read_id(g, ".bos_token_id", pieces && t->adds_bos ? 1 : -1);
    t->unknown = pieces ? read_id(g, ".unknown_token_id", 0) : -1;
    if (!read_tokens(g, t, error) || (!pieces && !read_merges(g, t, error)))
        return false;
    vocab_end_at(t, read_id(g, ".eos_token_id", pieces ? 2 : -1));
    vocab_end_at(t, read_id(g, ".eot_token_id", -1));
    vocab_end_at(t, read_id(g, ".eom_token_id", -1));
    return gguf_keys_hold(g, error);
}

tokenizer *gguf_open_tokenizer(const char *path, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    g_auto(gguf_file) g = {0};
    if (!gguf_read(&g, file, error))
        return NULL;
    g.scope = "tokenizer.ggml";
    loader_quote model = gguf_name(&g, ".model", "none");
    if (!gguf_keys_hold(&g, error) || g_str_equal(model.text, "none") || g_str_equal(model.text, "no_vocab"))
        return NULL;
    bool pieces = g_str_equal(model.text, "llama");
    if (!pieces && !g_str_equal(model.text, "gpt2"))
        return fail_null(error, ERROR_INPUT, "the tokenizer '%s' is not supported (only llama and gpt2)", model.text);
    g_autoptr(tokenizer) t = vocab_new(pieces ? SPELL_SPACE_MARK : SPELL_BYTES);
    return read_vocabulary(&g, t, error) ? g_steal_pointer(&t) : NULL;
}
