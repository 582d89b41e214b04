/* The keys under tokenizer.ggml, with the meaning that llama.cpp gives them. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/load/gguf_file.h"
#include "model/text/patterns.h"
#include "model/text/vocabulary.h"

#define SCOPE "tokenizer.ggml"

typedef struct {
    const char *names; /* the usual one first */
    text_pattern stages[4];
    bool whole_words, adds_bos;
} pre_tokenizer;

static const pre_tokenizer pre_tokenizers[] = {
    {"default", {PATTERN_PUNCTUATION, PATTERN_GPT2, PATTERN_NUMBER, PATTERN_3_ASCII_DIGITS}},
    {"gpt-2 phi-2 mpt olmo", {PATTERN_GPT2}},
    {"starcoder smollm refact command-r codeshell exaone minerva-7b", {PATTERN_DIGIT, PATTERN_GPT2}},
    {"llama-bpe llama3 llama-v3 falcon3 falcon-h1", {PATTERN_LLAMA3}, .whole_words = true, .adds_bos = true},
    {"lfm2", {PATTERN_LLAMA3}, .whole_words = true, .adds_bos = true},
    {"dbrx smaug-bpe", {PATTERN_LLAMA3}},
    {"qwen2 deepseek-r1-qwen stablelm2 megrez", {PATTERN_QWEN2}},
    {"qwen35", {PATTERN_QWEN35}},
    {"tekken pixtral", {PATTERN_TEKKEN}, .whole_words = true, .adds_bos = true},
    {"gpt-4o llama4", {PATTERN_O200K}},
    {"deepseek-v3", {PATTERN_UP_TO_3_DIGITS, PATTERN_HAN_AND_KANA, PATTERN_DEEPSEEK3}},
};

static const pre_tokenizer *find_pre_tokenizer(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pre_tokenizers); i++) {
        const char *names = pre_tokenizers[i].names;
        if (text_is_among(name, strlen(name), names, ' '))
            return &pre_tokenizers[i];
        g_string_append_printf(known, "%s%.*s", i ? ", " : "", (int)strcspn(names, " "), names);
    }
    return fail_null(error, ERROR_INPUT, "the pre-tokenizer '%s' is not supported (only %s, and other names of these)",
                     name, known->str);
}

static bool read_pre_tokenizer(gguf_file *g, tokenizer *t, GError **error)
{
    loader_quote name = gguf_name(g, ".pre", "");
    if (!*name.text)
        vocab_note(t,
                   "warning: " SCOPE ".pre is missing, so llama.cpp's default pre-tokenizer is used, and the ids may "
                   "not be the model's: convert the model again");
    const pre_tokenizer *pre = find_pre_tokenizer(*name.text ? name.text : "default", error);
    if (!pre)
        return false;
    t->whole_words = pre->whole_words;
    t->adds_bos = pre->adds_bos;
    for (size_t i = 0; i < G_N_ELEMENTS(pre->stages) && pre->stages[i]; i++) {
        g_autofree char *expression = pattern_with_ascii_case(pre->stages[i]);
        if (!splitter_add(&t->splitter, (split_rule){.pattern = expression}, error))
            return false;
    }
    return true;
}

/* Whether a key is read here, or changes no id of a single text. */
static bool is_understood(gguf_file *g, const char *key)
{
    const char *name = key + strlen(SCOPE ".");
    if (g_str_has_suffix(name, "_token_id") || (g_str_has_prefix(name, "add_") && g_str_has_suffix(name, "_token")))
        return true;
    if (text_is_among(name, strlen(name),
                      "remove_extra_whitespaces normalizer.lowercase normalizer.strip_accents dna_auto_tags", ' '))
        return !gguf_count(g, key, 0);
    if (g_str_equal(name, "precompiled_charsmap"))
        return !gguf_numbers(g, key).count;
    return text_is_among(name, strlen(name),
                         "model pre tokens scores token_type token_type_count merges eos_token_ids add_space_prefix "
                         "normalizer.nfc metaspace.prepend_scheme suppress_tokens clean_spaces",
                         ' ');
}

static bool check_keys(gguf_file *g, GError **error)
{
    GHashTableIter keys;
    g_hash_table_iter_init(&keys, g->keys);
    for (gpointer key = NULL; g_hash_table_iter_next(&keys, &key, NULL);)
        if (g_str_has_prefix(key, SCOPE ".") && !is_understood(g, key))
            return fail(error, ERROR_INPUT, "the key %s is not supported", (const char *)key);
    return true;
}

/* Some writers mark an absent token with -1, signed or not. */
static int32_t id_of(double number)
{
    return number >= 0 && number < INT32_MAX ? (int32_t)number : -1;
}

static int32_t read_id(gguf_file *g, const char *key, int32_t fallback)
{
    return id_of(gguf_number(g, key, fallback));
}

/* llama.cpp overrides the type of some tokens, by their text. */
static token_kind kind_by_text(const vocab_token *token)
{
    if (text_is_among(token->text, token->length, "<|start|> <|channel|> <|message|> <|constrain|>", ' '))
        return TOKEN_ADDED;
    return vocab_names_an_end(token->text, token->length) ? TOKEN_CONTROL : token->kind;
}

/* The files of Phi-3 do not say that its added tokens swallow the space after them, and llama.cpp goes by the name. */
static bool is_phi3(gguf_file *g)
{
    g_autofree char *name = g_ascii_strdown(gguf_name(g, "general.name", "").text, -1);
    return strstr(name, "phi-3") || strstr(name, "phi3");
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
    bool phi3 = is_phi3(g);
    while (texts.count) {
        double type = types.count ? gguf_next_number(&types) : 1;
        if (!(type >= 0 && type < (double)G_N_ELEMENTS(kinds)))
            return fail(error, ERROR_INPUT, "token %zu has the unknown type %g", tokenizer_size(t), type);
        vocab_token token = {.score = scores.count ? (float)gguf_next_number(&scores) : 0, .kind = kinds[(int)type]};
        token.text = gguf_next_string(&texts, &token.length);
        token.kind = kind_by_text(&token);
        token.in_model = true;
        token.strips_right = phi3 && !text_is_among(token.text, token.length, "<unk> <s> <|endoftext|>", ' ');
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
        const char *space = length ? memchr(pair + 1, ' ', length - 1) : NULL;
        if (!vocab_add_merge(t, pair, length, space ? (size_t)(space - pair) : length, false, error))
            return false;
    }
    return true;
}

static bool read_prefix(gguf_file *g, tokenizer *t, GError **error)
{
    bool pieces = t->spelling == SPELL_SPACE_MARK, asked = gguf_count(g, ".add_space_prefix", pieces);
    t->prefix = pieces && asked ? PREFIX_ALL : PREFIX_NONE;
    if (asked && !pieces)
        vocab_note(t, SCOPE ".add_space_prefix is not applied to byte-level BPE, as in llama.cpp");
    const char *followed = t->prefix == PREFIX_ALL ? "always" : "never";
    loader_quote scheme = gguf_name(g, ".metaspace.prepend_scheme", followed);
    if (g_str_equal(scheme.text, followed))
        return true;
    if (!pieces || !text_is_among(scheme.text, strlen(scheme.text), "always first never", ' '))
        return fail(error, ERROR_INPUT, SCOPE ".metaspace.prepend_scheme '%s' is not supported", scheme.text);
    vocab_note(t, SCOPE ".metaspace.prepend_scheme is '%s', but add_space_prefix was followed, as in llama.cpp: '%s'",
               scheme.text, followed);
    return true;
}

static void read_special_ids(gguf_file *g, tokenizer *t)
{
    bool pieces = t->spelling == SPELL_SPACE_MARK;
    t->adds_bos = gguf_count(g, ".add_bos_token", t->adds_bos || pieces);
    t->bos = read_id(g, ".bos_token_id", pieces && t->adds_bos ? 1 : -1);
    t->unknown = pieces ? read_id(g, ".unknown_token_id", 0) : -1;
    if (t->adds_bos && t->bos < 0)
        vocab_note(t, SCOPE ".bos_token_id is missing, so no BOS is added");
    if (gguf_count(g, ".add_eos_token", false))
        t->frame.closing = read_id(g, ".eos_token_id", pieces ? 2 : -1);
    if (t->frame.closing >= 0)
        vocab_note(t, SCOPE ".add_eos_token ends a text with token %d, which only `tokenize` adds", t->frame.closing);
    if (gguf_numbers(g, ".suppress_tokens").count)
        vocab_note(t, SCOPE ".suppress_tokens is not applied: those tokens may be sampled");
}

static void read_ends(gguf_file *g, tokenizer *t)
{
    /* llama.cpp always parses an <|end|> that ends only a message. */
    vocab_token *message_end = vocab_at(t, vocab_find_added(t, "<|end|>"));
    if (message_end && !message_end->ends_text)
        message_end->kind = TOKEN_ADDED;
    vocab_end_at(t, read_id(g, ".eos_token_id", t->spelling == SPELL_SPACE_MARK ? 2 : -1));
    vocab_end_at(t, read_id(g, ".eot_token_id", -1));
    vocab_end_at(t, read_id(g, ".eom_token_id", -1));
    for (gguf_value ids = gguf_numbers(g, ".eos_token_ids"); ids.count;)
        vocab_end_at(t, id_of(gguf_next_number(&ids)));
}

static bool read_vocabulary(gguf_file *g, tokenizer *t, GError **error)
{
    bool pieces = t->spelling == SPELL_SPACE_MARK;
    if (!check_keys(g, error) || (!pieces && !read_pre_tokenizer(g, t, error)) || !read_prefix(g, t, error))
        return false;
    t->matching = MATCH_LLAMA_CPP;
    t->normalizer.composes = gguf_count(g, ".normalizer.nfc", false);
    read_special_ids(g, t);
    if (!read_tokens(g, t, error) || (!pieces && !read_merges(g, t, error)))
        return false;
    read_ends(g, t);
    return gguf_keys_hold(g, error);
}

tokenizer *gguf_open_tokenizer(const char *path, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    g_auto(gguf_file) g = {0};
    if (!gguf_read(&g, file, error))
        return NULL;
    g.scope = SCOPE;
    loader_quote model = gguf_name(&g, ".model", "none");
    if (!gguf_keys_hold(&g, error) || g_str_equal(model.text, "none") || g_str_equal(model.text, "no_vocab"))
        return NULL;
    bool pieces = g_str_equal(model.text, "llama");
    if (!pieces && !g_str_equal(model.text, "gpt2"))
        return fail_null(error, ERROR_INPUT, "the tokenizer '%s' is not supported (only llama and gpt2)", model.text);
    g_autoptr(tokenizer) t = vocab_new(pieces ? SPELL_SPACE_MARK : SPELL_BYTES);
    return read_vocabulary(&g, t, error) ? g_steal_pointer(&t) : NULL;
}
