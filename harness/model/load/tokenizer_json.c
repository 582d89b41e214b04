/* Hugging Face's tokenizer.json with a BPE model: byte-level, or converted from SentencePiece. A step that would change
 * the ids and is not known here is refused. */
#include <string.h>

#include "model/load/json_file.h"
#include "model/load/loader.h"
#include "model/text/vocabulary.h"

static bool flag(const json_t *object, const char *key, bool fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return g_str_equal(json_file_text(object, key, ""), text);
}

static bool refuse_step(const json_t *step, GError **error)
{
    g_autofree char *text = json_dumps(step, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    return fail(error, ERROR_INPUT, "this step is not supported: %.200s", text);
}

static bool read_nfc(tokenizer *t, const json_t *step G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    t->composes = true;
    return true;
}

static bool read_prepend(tokenizer *t, const json_t *step, GError **error)
{
    t->prefix = PREFIX_ALL;
    return has_text(step, "prepend", VOCAB_SPACE_MARK) || refuse_step(step, error);
}

static bool read_replace(tokenizer *t, const json_t *step, GError **error)
{
    t->spelling = SPELL_SPACE_MARK;
    return (has_text(json_object_get(step, "pattern"), "String", " ") && has_text(step, "content", VOCAB_SPACE_MARK)) ||
           refuse_step(step, error);
}

static bool read_metaspace(tokenizer *t, const json_t *step, GError **error)
{
    if (!has_text(step, "replacement", VOCAB_SPACE_MARK))
        return refuse_step(step, error);
    t->spelling = SPELL_SPACE_MARK;
    if (flag(step, "add_prefix_space", true) && !has_text(step, "prepend_scheme", "never")) {
        t->prefix = has_text(step, "prepend_scheme", "first") ? PREFIX_FIRST : PREFIX_ALL;
        t->prefix_if_missing = true;
    }
    return !flag(step, "split", true) || splitter_add(&t->splitter, SPLIT_SPACE, error);
}

static bool read_byte_level(tokenizer *t, const json_t *step, GError **error)
{
    t->spelling = SPELL_BYTES;
    t->prefix_if_missing = flag(step, "add_prefix_space", false);
    t->prefix = t->prefix_if_missing ? PREFIX_ALL : PREFIX_NONE;
    if (t->prefix_if_missing && t->splitter) /* it would go before each word */
        return refuse_step(step, error);
    return !flag(step, "use_regex", true) || splitter_add(&t->splitter, SPLIT_GPT2, error);
}

static bool read_digits(tokenizer *t, const json_t *step, GError **error)
{
    return splitter_add(&t->splitter, flag(step, "individual_digits", false) ? SPLIT_DIGIT : SPLIT_NUMBER, error);
}

static bool read_split(tokenizer *t, const json_t *step, GError **error)
{
    int pattern = splitter_find_pattern(json_file_text(json_object_get(step, "pattern"), "Regex", NULL));
    if (pattern < 0 || !has_text(step, "behavior", "Isolated") || flag(step, "invert", false))
        return refuse_step(step, error);
    return splitter_add(&t->splitter, (split_pattern)pattern, error);
}

/* Only a token before the text matters: a prompt is to be continued, so nothing may end it. */
static bool read_template(tokenizer *t, const json_t *step, GError **error)
{
    const json_t *first = json_object_get(json_array_get(json_object_get(step, "single"), 0), "SpecialToken");
    if (!first)
        return true;
    const json_t *special = json_object_get(json_object_get(step, "special_tokens"), json_file_text(first, "id", ""));
    const json_t *id = json_array_get(json_object_get(special, "ids"), 0);
    if (!json_is_integer(id) || (uint64_t)json_integer_value(id) >= VOCAB_MAX_TOKENS)
        return refuse_step(step, error);
    t->bos = (int32_t)json_integer_value(id);
    t->adds_bos = true;
    return true;
}

typedef struct {
    const char *key, *sequence_key;
    struct {
        const char *type;
        bool (*read)(tokenizer *t, const json_t *step, GError **error); /* NULL: it changes no id */
    } steps[5];
} stage;

static const stage stages[] = {
    {"normalizer", "normalizers", {{"NFC", read_nfc}, {"Prepend", read_prepend}, {"Replace", read_replace}}},
    {"pre_tokenizer",
     "pretokenizers",
     {{"ByteLevel", read_byte_level}, {"Digits", read_digits}, {"Metaspace", read_metaspace}, {"Split", read_split}}},
    {"post_processor", "processors", {{"ByteLevel"}, {"TemplateProcessing", read_template}}},
};

static bool read_step(tokenizer *t, const stage *s, const json_t *step, GError **error)
{
    if (!step || json_is_null(step))
        return true;
    for (size_t i = 0; s->steps[i].type; i++)
        if (has_text(step, "type", s->steps[i].type))
            return !s->steps[i].read || s->steps[i].read(t, step, error);
    const json_t *sequence = json_object_get(step, s->sequence_key);
    if (!json_is_array(sequence))
        return fail(error, ERROR_INPUT, "the %s '%s' is not supported", s->key, json_file_text(step, "type", ""));
    for (size_t i = 0; i < json_array_size(sequence); i++)
        if (!read_step(t, s, json_array_get(sequence, i), error))
            return false;
    return true;
}

/* Ids come in any order, and may leave gaps. */
static bool place(GArray *tokens, const json_t *id, vocab_token token, GError **error)
{
    uint64_t index = (uint64_t)json_integer_value(id);
    if (!token.text || !json_is_integer(id) || index >= VOCAB_MAX_TOKENS)
        return fail(error, ERROR_INPUT, "a token has no text, or no id from 0 to %d", VOCAB_MAX_TOKENS - 1);
    g_array_set_size(tokens, MAX(tokens->len, (guint)index + 1));
    g_array_index(tokens, vocab_token, index) = token;
    return true;
}

static vocab_token added_token(const json_t *entry)
{
    const json_t *content = json_object_get(entry, "content");
    return (vocab_token){
        .text = json_string_value(content),
        .length = (uint32_t)json_string_length(content),
        .kind = flag(entry, "special", false) ? TOKEN_CONTROL : TOKEN_ADDED,
        .strips_left = flag(entry, "lstrip", false),
        .strips_right = flag(entry, "rstrip", false),
    };
}

static bool add_tokens(tokenizer *t, const GArray *tokens, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint id = 0; id < tokens->len; id++) {
        vocab_token token = g_array_index(tokens, vocab_token, id);
        json_file_append(g_string_truncate(text, 0), token.text, token.length);
        token.kind = token.text ? token.kind : TOKEN_UNUSED;
        token.text = text->str;
        token.length = (uint32_t)text->len;
        if (!vocab_add(t, token, error))
            return false;
    }
    return vocab_index(t, error);
}

static bool read_tokens(tokenizer *t, const json_t *root, json_t *vocab, GError **error)
{
    g_autoptr(GArray) tokens = g_array_new(false, true, sizeof(vocab_token));
    const char *text = NULL;
    json_t *value = NULL;
    json_object_foreach(vocab, text, value) {
        if (!place(tokens, value, (vocab_token){.text = text, .length = (uint32_t)strlen(text)}, error))
            return false;
    }
    size_t index = 0;
    json_array_foreach(json_object_get(root, "added_tokens"), index, value) {
        if (!place(tokens, json_object_get(value, "id"), added_token(value), error))
            return false;
    }
    return add_tokens(t, tokens, error);
}

/* A merge is "left right", or since tokenizers 0.20 ["left", "right"]. */
static bool read_merges(tokenizer *t, const json_t *merges, GError **error)
{
    t->by_merges = true;
    g_autoptr(GString) pair = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i), *second = json_array_get(merge, 1);
        const json_t *first = second ? json_array_get(merge, 0) : merge;
        json_file_append(g_string_truncate(pair, 0), json_string_value(first), json_string_length(first));
        const char *space = second ? NULL : memchr(pair->str, ' ', pair->len);
        size_t left = space ? (size_t)(space - pair->str) : pair->len;
        if (json_is_string(first) && json_is_string(second))
            json_file_append(g_string_append_c(pair, ' '), json_string_value(second), json_string_length(second));
        if (!vocab_add_merge(t, pair->str, pair->len, left, error))
            return false;
    }
    return true;
}

static bool read_model(tokenizer *t, const json_t *root, GError **error)
{
    const json_t *model = json_object_get(root, "model"), *merges = json_object_get(model, "merges");
    const char *type = json_file_text(model, "type", "BPE");
    if (!g_str_equal(type, "BPE"))
        return fail(error, ERROR_INPUT, "the tokenizer '%s' is not supported (only BPE)", type);
    json_t *vocab = json_object_get(model, "vocab");
    if (!json_is_object(vocab) || !json_is_array(merges))
        return fail(error, ERROR_INPUT, "not a tokenizer: it has no model with a vocab and merges");
    if (!has_text(model, "continuing_subword_prefix", "") || !has_text(model, "end_of_word_suffix", ""))
        return fail(error, ERROR_INPUT, "BPE with marks for the parts or ends of words is not supported");
    t->whole_words = flag(model, "ignore_merges", false);
    const json_t *unknown = json_object_get(vocab, json_file_text(model, "unk_token", ""));
    if (json_is_integer(unknown))
        t->unknown = (int32_t)CLAMP(json_integer_value(unknown), -1, VOCAB_MAX_TOKENS);
    return read_tokens(t, root, vocab, error) && read_merges(t, merges, error);
}

tokenizer *tokenizer_json_read(const char *path, GError **error)
{
    json_auto_t *root = json_file_read(path, error);
    g_autoptr(tokenizer) t = vocab_new(SPELL_AS_IS);
    if (!root)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        if (!read_step(t, &stages[i], json_object_get(root, stages[i].key), error))
            return NULL;
    return read_model(t, root, error) ? g_steal_pointer(&t) : NULL;
}
