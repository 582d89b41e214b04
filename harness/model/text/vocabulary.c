#include "model/text/vocabulary.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"

static guint hash_token(gconstpointer key)
{
    const vocab_token *token = key;
    uint64_t hash = token->length;
    for (size_t i = 0; i < token->length; i++)
        hash = (hash ^ (uint8_t)token->text[i]) * 0x100000001B3U;
    return (guint)rng_next(&(rng){hash});
}

static gboolean same_token(gconstpointer left, gconstpointer right)
{
    const vocab_token *a = left, *b = right;
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static guint hash_merge(gconstpointer key)
{
    const vocab_merge *merge = key;
    return (guint)rng_next(&(rng){(uint64_t)merge->left << 32 | (uint32_t)merge->right});
}

static gboolean same_merge(gconstpointer left, gconstpointer right)
{
    const vocab_merge *a = left, *b = right;
    return a->left == b->left && a->right == b->right;
}

tokenizer *vocab_new(vocab_spelling spelling)
{
    tokenizer *t = g_new(tokenizer, 1);
    *t = (tokenizer){
        .spelling = spelling,
        .bos = -1,
        .unknown = -1,
        .notes = g_ptr_array_new_with_free_func(g_free),
        .tokens = g_array_new(false, false, sizeof(vocab_token)),
        .texts = g_string_chunk_new(1 << 16),
        .plain = g_hash_table_new(hash_token, same_token),
        .added = g_hash_table_new(hash_token, same_token),
        .added_lengths = g_array_new(false, false, sizeof(uint32_t)),
        .merges = g_hash_table_new_full(hash_merge, same_merge, g_free, NULL),
    };
    memset(t->byte_tokens, -1, sizeof t->byte_tokens);
    return t;
}

vocab_token *vocab_at(const tokenizer *t, int64_t id)
{
    return id >= 0 && id < t->tokens->len ? &g_array_index(t->tokens, vocab_token, id) : NULL;
}

int32_t vocab_find(const tokenizer *t, GHashTable *set, const char *text, size_t length)
{
    if (length > VOCAB_MAX_TOKEN_BYTES)
        return -1;
    const vocab_token *found = g_hash_table_lookup(set, &(vocab_token){.text = text, .length = (uint32_t)length});
    return found ? (int32_t)(found - vocab_at(t, 0)) : -1;
}

static bool names_a_byte(const vocab_token *token)
{
    const char *text = token->text;
    return token->length == 6 && memcmp(text, "<0x", 3) == 0 && g_ascii_isxdigit(text[3]) &&
           g_ascii_isxdigit(text[4]) && text[5] == '>';
}

uint8_t vocab_byte(const vocab_token *token)
{
    return (uint8_t)(g_ascii_xdigit_value(token->text[3]) * 16 + g_ascii_xdigit_value(token->text[4]));
}

/* Latin-1's visible characters stand for themselves; the other 68 bytes follow in order from U+0100. */
gunichar vocab_byte_character(uint8_t byte)
{
    if (byte <= 32)
        return 256 + byte;
    if (byte >= 127 && byte <= 160)
        return 289 + (byte - 127);
    return byte == 173 ? 323 : byte;
}

int vocab_character_byte(gunichar character)
{
    if (character < 256)
        return (int)character;
    if (character < 323)
        return (int)(character < 289 ? character - 256 : character - 289 + 127);
    return character == 323 ? 173 : -1;
}

bool vocab_add(tokenizer *t, vocab_token token, GError **error)
{
    if (t->tokens->len == VOCAB_MAX_TOKENS)
        return fail(error, ERROR_INPUT, "the vocabulary has more than %d tokens", VOCAB_MAX_TOKENS);
    if (token.length > VOCAB_MAX_TOKEN_BYTES)
        return fail(error, ERROR_INPUT, "token %u is longer than %d bytes", t->tokens->len, VOCAB_MAX_TOKEN_BYTES);
    if (isnan(token.score))
        return fail(error, ERROR_INPUT, "the score of token %u is not a number", t->tokens->len);
    t->text_bytes += token.length;
    if (t->text_bytes > VOCAB_MAX_TEXT_BYTES)
        return fail(error, ERROR_INPUT, "the vocabulary has more than %d MiB of text", VOCAB_MAX_TEXT_BYTES >> 20);
    if (token.kind == TOKEN_PLAIN || token.kind == TOKEN_BYTE)
        token.kind = t->spelling != SPELL_BYTES && names_a_byte(&token) ? TOKEN_BYTE : TOKEN_PLAIN;
    token.text = g_string_chunk_insert_len(t->texts, token.length ? token.text : "", token.length);
    g_array_append_val(t->tokens, token);
    return true;
}

static bool spans_words(const tokenizer *t, const vocab_token *token)
{
    const char *space = t->spelling == SPELL_SPACE_MARK ? VOCAB_SPACE_MARK : " ";
    size_t width = strlen(space), at = 0;
    while (token->length - at >= width && memcmp(token->text + at, space, width) == 0)
        at += width;
    return memmem(token->text + at, token->length - at, space, width) != NULL;
}

bool vocab_index(tokenizer *t, GError **error)
{
    if (!t->tokens->len)
        return fail(error, ERROR_INPUT, "the vocabulary is empty");
    if (MAX(t->bos, t->unknown) >= (int32_t)t->tokens->len)
        return fail(error, ERROR_INPUT, "special token %d is outside the vocabulary of %u", MAX(t->bos, t->unknown),
                    t->tokens->len);
    bool added_length[VOCAB_MAX_TOKEN_BYTES + 1] = {0};
    /* Backwards, so that the lowest id of equal texts stays. */
    for (int32_t id = (int32_t)t->tokens->len - 1; id >= 0; id--) {
        vocab_token *token = vocab_at(t, id);
        if (token->kind == TOKEN_BYTE) {
            t->byte_tokens[vocab_byte(token)] = id;
        } else if (token->kind == TOKEN_PLAIN) {
            g_hash_table_add(t->plain, token);
            t->spans_words |= spans_words(t, token);
        } else if (token->kind != TOKEN_UNUSED && token->length) {
            g_hash_table_add(t->added, token);
            t->added_starts[(uint8_t)token->text[0]] = true;
            added_length[token->length] = true;
        }
    }
    for (uint32_t length = VOCAB_MAX_TOKEN_BYTES; length; length--)
        if (added_length[length])
            g_array_append_val(t->added_lengths, length);
    static const char *const ends[] = {"</s>",       "<|endoftext|>", "<|end_of_text|>",
                                       "<|im_end|>", "<|eot_id|>",    "<|eom_id|>"};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        vocab_end_at(t, vocab_find(t, t->added, ends[i], strlen(ends[i])));
    vocab_end_at(t, t->bos);
    return true;
}

void vocab_end_at(tokenizer *t, int64_t id)
{
    vocab_token *token = vocab_at(t, id);
    if (token)
        token->ends_text = true;
}

bool vocab_add_merge(tokenizer *t, const char *pair, size_t length, size_t space, GError **error)
{
    guint rank = g_hash_table_size(t->merges);
    if (rank == VOCAB_MAX_MERGES)
        return fail(error, ERROR_INPUT, "the vocabulary has more than %d merges", VOCAB_MAX_MERGES);
    if (space >= length || length > VOCAB_MAX_TOKEN_BYTES + 1)
        return fail(error, ERROR_INPUT, "merge %u is not a pair of tokens", rank);
    char joined[VOCAB_MAX_TOKEN_BYTES];
    memcpy(joined, pair, space);
    memcpy(joined + space, pair + space + 1, length - space - 1);
    vocab_merge merge = {
        .left = vocab_find(t, t->plain, joined, space),
        .right = vocab_find(t, t->plain, joined + space, length - space - 1),
        .joined = vocab_find(t, t->plain, joined, length - 1),
        .score = -(float)rank,
    };
    /* A merge of added tokens, or into one, never applies: those are cut out of the text first. */
    if (merge.left >= 0 && merge.right >= 0 && merge.joined >= 0 && !g_hash_table_contains(t->merges, &merge))
        g_hash_table_add(t->merges, g_memdup2(&merge, sizeof merge));
    return true;
}

tokenizer *vocab_of_bytes(size_t size)
{
    enum { FIRST_BYTE = 3 };
    tokenizer *t = vocab_new(SPELL_AS_IS);
    for (int id = 0; id < (int)MIN(size, FIRST_BYTE + 256); id++) {
        char text[16];
        g_snprintf(text, sizeof text, "<0x%02X>", (uint8_t)(id - FIRST_BYTE));
        vocab_add(t, (vocab_token){.text = text, .length = 6, .kind = id < FIRST_BYTE ? TOKEN_UNUSED : TOKEN_BYTE},
                  NULL);
    }
    for (size_t byte = 0; byte < 256; byte++)
        t->byte_tokens[byte] = (int32_t)((byte + FIRST_BYTE) % MAX(size, 1));
    t->bos = size > 1;
    t->adds_bos = true;
    t->stands_in = true;
    return t;
}
