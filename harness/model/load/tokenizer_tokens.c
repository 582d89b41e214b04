/* The tokens of a tokenizer.json: those of its model, and the added ones. */
#include <string.h>

#include "model/load/tokenizer_json.h"

typedef struct {
    tokenizer *t;
    const json_t *vocab;
    GArray *tokens;        /* of vocab_token, by id. One with no text is a gap. */
    GHashTable *added_ids; /* by text */
    size_t next_id;
    bool renumbered;
} token_list;

/* Ids come in any order, and may leave gaps. */
static bool place(token_list *list, uint64_t id, vocab_token token, GError **error)
{
    if (id >= VOCAB_MAX_TOKENS)
        return fail(error, ERROR_INPUT, "a token has no id from 0 to %d", VOCAB_MAX_TOKENS - 1);
    g_array_set_size(list->tokens, MAX(list->tokens->len, (guint)id + 1));
    vocab_token *slot = &g_array_index(list->tokens, vocab_token, id);
    if (slot->text && !g_str_equal(slot->text, token.text))
        return fail(error, ERROR_INPUT, "two tokens have the id %u", (guint)id);
    *slot = token;
    return true;
}

static uint64_t id_of(const json_t *value)
{
    return json_is_integer(value) ? (uint64_t)json_integer_value(value) : UINT64_MAX;
}

static bool place_vocab(token_list *list, GError **error)
{
    const char *text = NULL;
    json_t *id = NULL;
    json_object_foreach((json_t *)list->vocab, text, id) {
        if (!place(list, id_of(id), (vocab_token){.text = text, .in_model = true}, error))
            return false;
    }
    return true;
}

/* The library takes no notice of the id that is written. A token keeps its id in the model, or gets the next. */
static uint64_t assign_id(token_list *list, const char *text, const json_t *written)
{
    const json_t *in_model = json_object_get(list->vocab, text);
    gpointer earlier = NULL;
    if (g_hash_table_lookup_extended(list->added_ids, text, NULL, &earlier))
        return GPOINTER_TO_SIZE(earlier);
    uint64_t id = in_model ? id_of(in_model) : list->next_id;
    list->next_id = MAX(list->next_id, id + 1);
    g_hash_table_insert(list->added_ids, (char *)text, GSIZE_TO_POINTER(id));
    if (written && id_of(written) != id && !list->renumbered) {
        vocab_note(list->t, "the added token written with id %lld gets id %zu, as the tokenizers library numbers them",
                   json_integer_value(written), (size_t)id);
        list->renumbered = true;
    }
    return id;
}

static bool place_added(token_list *list, const json_t *entry, bool overriding, GError **error)
{
    const char *fields = "id:i content:s special:b control:b lstrip:b rstrip:b single_word:b normalized:b __type:s";
    if (!json_fields_hold(entry, "an added token", fields, error))
        return false;
    const char *text = json_file_text(entry, "content", NULL);
    if (!text)
        return json_field_refuse(entry, "an added token", "content", error);
    if (!*text || (!overriding && g_hash_table_contains(list->added_ids, text)))
        return true;
    bool special = json_field_flag(entry, "special", false);
    vocab_token token = {
        .text = text,
        .kind = special ? TOKEN_CONTROL : TOKEN_ADDED,
        .in_model = json_object_get(list->vocab, text) != NULL,
        .strips_left = json_field_flag(entry, "lstrip", false),
        .strips_right = json_field_flag(entry, "rstrip", false),
        .single_word = json_field_flag(entry, "single_word", false),
        .normalized = json_field_flag(entry, "normalized", !special),
    };
    return place(list, assign_id(list, text, json_field(entry, "id")), token, error);
}

static bool place_all_added(token_list *list, const json_t *entries, bool overriding, GError **error)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!place_added(list, json_array_get(entries, i), overriding, error))
            return false;
    return true;
}

static bool add_placed(const token_list *list, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint id = 0; id < list->tokens->len; id++) {
        vocab_token token = g_array_index(list->tokens, vocab_token, id);
        json_file_append(g_string_truncate(text, 0), token.text, token.text ? strlen(token.text) : 0);
        token.kind = token.text ? token.kind : TOKEN_UNUSED;
        token.text = text->str;
        token.length = (uint32_t)text->len;
        if (!vocab_add(list->t, token, error))
            return false;
    }
    return true;
}

bool tokenizer_json_read_tokens(tokenizer *t, const json_t *root, more_tokens more, GError **error)
{
    g_autoptr(GArray) tokens = g_array_new(false, true, sizeof(vocab_token));
    g_autoptr(GHashTable) added_ids = g_hash_table_new(g_str_hash, g_str_equal);
    const json_t *vocab = json_object_get(json_object_get(root, "model"), "vocab");
    token_list list = {
        .t = t, .vocab = vocab, .tokens = tokens, .added_ids = added_ids, .next_id = json_object_size(vocab)};
    return place_vocab(&list, error) && place_all_added(&list, json_field(root, "added_tokens"), true, error) &&
           place_all_added(&list, more.overriding, true, error) && place_all_added(&list, more.if_new, false, error) &&
           add_placed(&list, error) && vocab_index(t, error);
}
