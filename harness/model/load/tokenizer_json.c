/* Hugging Face's tokenizer.json with a BPE model: byte-level, or converted from SentencePiece. Every field is honoured
 * or refused, but for the decoder, which changes no id. */
#include "model/load/tokenizer_json.h"

#include <string.h>

#include "base/file.h"
#include "model/load/loader.h"

#define ROOT_FIELDS                                                                                                    \
    "version:s truncation:o padding:o added_tokens:a normalizer:o pre_tokenizer:o post_processor:o decoder:o model:o"
#define MODEL_FIELDS                                                                                                   \
    "type:s vocab:o merges:a unk_token:s fuse_unk:b byte_fallback:b ignore_merges:b dropout:ir "                       \
    "continuing_subword_prefix:s end_of_word_suffix:s"

static bool check_root(const json_t *root, GError **error)
{
    bool second = json_field_is(root, "version", "2.0");
    if (json_field(root, "version") && !second && !json_field_is(root, "version", "1.0"))
        return json_field_refuse(root, "the file", "version", error);
    return json_fields_hold(root, "the file", second ? ROOT_FIELDS " piece_normalizer:o role_to_token:o" : ROOT_FIELDS,
                            error);
}

static bool check_model(const json_t *root, GError **error)
{
    const json_t *model = json_object_get(root, "model");
    const char *type = json_file_text(model, "type", "BPE");
    if (!g_str_equal(type, "BPE"))
        return fail(error, ERROR_INPUT, "the tokenizer '%s' is not supported (only BPE)", type);
    if (!json_is_object(json_object_get(model, "vocab")) || !json_is_array(json_object_get(model, "merges")))
        return fail(error, ERROR_INPUT, "not a tokenizer: it has no model with a vocab and merges");
    const char *fields = json_field_is(root, "version", "2.0") ? MODEL_FIELDS " byte_level:b" : MODEL_FIELDS;
    if (!json_fields_hold(model, "the model", fields, error))
        return false;
    if (json_number_value(json_object_get(model, "dropout")) != 0)
        return json_field_refuse(model, "the model", "dropout", error);
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    for (size_t i = 0; i < G_N_ELEMENTS(affixes); i++)
        if (!json_field_is(model, affixes[i], ""))
            return json_field_refuse(model, "the model", affixes[i], error);
    return true;
}

static bool read_model_settings(tokenizer *t, const json_t *model, GError **error)
{
    t->whole_words = json_field_flag(model, "ignore_merges", false);
    t->fuses_unknown = json_field_flag(model, "fuse_unk", false);
    if (json_field_flag(model, "byte_level", false)) {
        if (t->spelling == SPELL_SPACE_MARK)
            return fail(error, ERROR_INPUT, "byte_level together with Metaspace is not supported");
        t->spelling = SPELL_BYTES;
    }
    if (t->spelling == SPELL_AS_IS && t->normalizer.marks_spaces) /* so that marks print as spaces */
        t->spelling = SPELL_SPACE_MARK;
    const char *unknown_text = json_file_text(model, "unk_token", NULL);
    const json_t *unknown = unknown_text ? json_object_get(json_object_get(model, "vocab"), unknown_text) : NULL;
    if (json_is_integer(unknown))
        t->unknown = (int32_t)CLAMP(json_integer_value(unknown), -1, VOCAB_MAX_TOKENS);
    return true;
}

/* The library fails on the first character that needs an unk_token which is not there. Most files never do. */
static bool read_fallbacks(tokenizer *t, const json_t *model, GError **error)
{
    bool covers_all = true;
    for (int byte = 0; byte < 256; byte++) {
        char text[8];
        g_snprintf(text, sizeof text, "<0x%02X>", byte);
        t->byte_tokens[byte] = json_field_flag(model, "byte_fallback", false) ? vocab_find(t, text, strlen(text)) : -1;
        covers_all &= t->byte_tokens[byte] >= 0;
    }
    if (json_field(model, "unk_token") && t->unknown < 0 && !covers_all && t->spelling != SPELL_BYTES)
        return fail(error, ERROR_INPUT, "the model's unk_token is not in its vocab");
    return true;
}

static void read_roles(tokenizer *t, const json_t *roles)
{
    if (t->bos < 0)
        t->bos = vocab_find_added(t, json_file_text(roles, "bos_token", ""));
    vocab_end_at(t, t->bos);
    vocab_end_at(t, vocab_find_added(t, json_file_text(roles, "eos_token", "")));
}

tokenizer *tokenizer_json_read_with(const char *path, more_tokens more, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    if (!file)
        return NULL;
    merges_text merges;
    json_auto_t *root = tokenizer_json_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file), &merges, error);
    const json_t *model = json_object_get(root, "model");
    g_autoptr(tokenizer) t = vocab_new(SPELL_AS_IS);
    t->matching = json_field_is(root, "version", "2.0") ? MATCH_TOKENIZERS_1 : MATCH_TOKENIZERS_0;
    if (!root || !tokenizer_json_read_steps(t, root, error) || !check_model(root, error) || !check_root(root, error) ||
        !read_model_settings(t, model, error) || !tokenizer_json_read_tokens(t, root, more, error) ||
        !read_fallbacks(t, model, error) ||
        !tokenizer_json_read_merges(t, json_object_get(model, "merges"), merges, error))
        return NULL;
    read_roles(t, json_object_get(root, "role_to_token"));
    return g_steal_pointer(&t);
}

tokenizer *tokenizer_json_read(const char *path, GError **error)
{
    return tokenizer_json_read_with(path, (more_tokens){0}, error);
}
