/* The tables that a finished list of tokens gets, and which of them end a text. */
#include <string.h>

#include "model/text/vocabulary.h"

static void add_name(GHashTable *names, const char *text, size_t length, int32_t id)
{
    vocab_name name = {.text = text, .length = (uint32_t)length, .id = id};
    g_hash_table_add(names, g_memdup2(&name, sizeof name));
}

static void add_length(GArray *lengths, uint32_t length)
{
    guint at = 0;
    while (at < lengths->len && g_array_index(lengths, uint32_t, at) > length)
        at++;
    if (at == lengths->len || g_array_index(lengths, uint32_t, at) != length)
        g_array_insert_val(lengths, at, length);
}

static void index_added(tokenizer *t, int32_t id)
{
    const vocab_token *token = vocab_at(t, id);
    vocab_finder *finder = token->normalized ? &t->added_normalized : &t->added_raw;
    g_autoptr(GString) name = g_string_new(NULL);
    normalize(token->normalized ? t->normalizer : (normalizer){0}, token->text, token->length, name);
    add_name(finder->names, g_string_chunk_insert_len(t->texts, name->str, (gssize)name->len), name->len, id);
    add_length(finder->lengths, (uint32_t)name->len);
    finder->starts[(uint8_t)name->str[0]] = true;
}

/* Whether a space follows something else. */
static bool spans_words(const vocab_token *token, const char *space)
{
    size_t width = strlen(space), at = 0;
    while (token->length - at >= width && memcmp(token->text + at, space, width) == 0)
        at += width;
    return memmem(token->text + at, token->length - at, space, width) != NULL;
}

bool vocab_names_an_end(const char *text, size_t length)
{
    static const char *const ends[] = {
        "</s>",       "<eos>",      "<|endoftext|>",         "<|end_of_text|>", "<|im_end|>",
        "<|eot_id|>", "<|eom_id|>", "<end_of_turn>",         "<|return|>",      "<|call|>",
        "<|end|>",    "<EOT>",      "<｜end▁of▁sentence｜>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (length == strlen(ends[i]) && memcmp(text, ends[i], length) == 0)
            return true;
    return false;
}

static void mark_ends(tokenizer *t)
{
    for (int32_t id = 0; vocab_at(t, id); id++) {
        vocab_token *token = vocab_at(t, id);
        token->ends_text = vocab_is_added(token) && vocab_names_an_end(token->text, token->length);
    }
    /* In Gemma 3 this is a tag of HTML. */
    vocab_token *tag = vocab_at(t, vocab_find_added(t, "</s>"));
    if (tag && tag->kind != TOKEN_CONTROL)
        tag->ends_text = false;
    /* In gpt-oss this ends a message, and the answer goes on. */
    vocab_token *message_end = vocab_at(t, vocab_find_added(t, "<|end|>"));
    if (message_end && vocab_find_added(t, "<|return|>") >= 0)
        message_end->ends_text = false;
    vocab_end_at(t, t->bos);
}

static int32_t highest_named_id(const tokenizer *t)
{
    return MAX(MAX(t->bos, t->unknown), MAX(t->frame.closing, t->frame.pad));
}

bool vocab_index(tokenizer *t, GError **error)
{
    if (!t->tokens->len)
        return fail(error, ERROR_INPUT, "the vocabulary is empty");
    if (highest_named_id(t) >= (int32_t)t->tokens->len)
        return fail(error, ERROR_INPUT, "special token %d is outside the vocabulary of %u", highest_named_id(t),
                    t->tokens->len);
    const char *space = vocab_space(t);
    bool spans = false;
    /* Backwards, so that the lowest id of equal texts stays. */
    for (int32_t id = (int32_t)t->tokens->len - 1; id >= 0; id--) {
        const vocab_token *token = vocab_at(t, id);
        if (token->kind == TOKEN_BYTE)
            t->byte_tokens[vocab_byte(token)] = id;
        if (vocab_is_added(token) && token->length)
            index_added(t, id);
        if (token->kind == TOKEN_PLAIN || token->in_model) {
            add_name(t->plain, token->text, token->length, id);
            spans |= spans_words(token, space);
        }
    }
    t->may_cut_at_spaces =
        !spans && !t->whole_words && t->spelling != SPELL_BYTES && vocab_find(t, space, strlen(space)) >= 0;
    mark_ends(t);
    return true;
}

void vocab_drop_added_beyond(tokenizer *t, size_t size)
{
    if (size >= t->tokens->len || highest_named_id(t) >= (int64_t)size)
        return;
    for (int64_t id = (int64_t)size; vocab_at(t, id); id++)
        if (!vocab_is_added(vocab_at(t, id)) || vocab_at(t, id)->in_model)
            return;
    vocab_note(t, "the model has no row for the tokenizer's added tokens from id %zu on, so they are ordinary text",
               size);
    g_array_set_size(t->tokens, (guint)size);
}
