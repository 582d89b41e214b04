#include "model/text/vocabulary.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"

static guint hash_name(gconstpointer key)
{
    const vocab_name *name = key;
    uint64_t hash = name->length;
    for (size_t i = 0; i < name->length; i++)
        hash = (hash ^ (uint8_t)name->text[i]) * 0x100000001B3U;
    return (guint)rng_next(&(rng){hash});
}

static gboolean same_name(gconstpointer left, gconstpointer right)
{
    const vocab_name *a = left, *b = right;
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(hash_name, same_name, g_free, NULL);
}

static vocab_finder finder_new(void)
{
    return (vocab_finder){.names = names_new(), .lengths = g_array_new(false, false, sizeof(uint32_t))};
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
        .frame = {.closing = -1},
        .plain = names_new(),
        .added_raw = finder_new(),
        .added_normalized = finder_new(),
        .merges = g_hash_table_new_full(hash_merge, same_merge, g_free, NULL),
    };
    memset(t->byte_tokens, -1, sizeof t->byte_tokens);
    return t;
}

vocab_token *vocab_at(const tokenizer *t, int64_t id)
{
    return id >= 0 && id < t->tokens->len ? &g_array_index(t->tokens, vocab_token, id) : NULL;
}

int32_t vocab_find(const tokenizer *t, const char *text, size_t length)
{
    if (length > VOCAB_MAX_TOKEN_BYTES)
        return -1;
    const vocab_name *found = g_hash_table_lookup(t->plain, &(vocab_name){.text = text, .length = (uint32_t)length});
    return found ? found->id : -1;
}

int32_t vocab_find_added(const tokenizer *t, const char *text)
{
    size_t length = strlen(text);
    for (int32_t id = 0; vocab_at(t, id); id++) {
        const vocab_token *token = vocab_at(t, id);
        if (vocab_is_added(token) && token->length == length && memcmp(token->text, text, length) == 0)
            return id;
    }
    return -1;
}

const char *vocab_space(const tokenizer *t)
{
    return t->spelling == SPELL_SPACE_MARK || t->normalizer.marks_spaces ? TEXT_SPACE_MARK : " ";
}

void vocab_note(tokenizer *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(t->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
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

void vocab_end_at(tokenizer *t, int64_t id)
{
    vocab_token *token = vocab_at(t, id);
    if (token)
        token->ends_text = true;
}

bool vocab_add_merge(tokenizer *t, const char *pair, size_t length, size_t space, bool strict, GError **error)
{
    uint32_t rank = t->n_merges++;
    if (rank == VOCAB_MAX_MERGES)
        return fail(error, ERROR_INPUT, "the vocabulary has more than %d merges", VOCAB_MAX_MERGES);
    if (space >= length || length > VOCAB_MAX_TOKEN_BYTES + 1)
        return fail(error, ERROR_INPUT, "merge %u is not a pair of tokens", rank);
    char joined[VOCAB_MAX_TOKEN_BYTES];
    memcpy(joined, pair, space);
    memcpy(joined + space, pair + space + 1, length - space - 1);
    vocab_merge merge = {
        .left = vocab_find(t, joined, space),
        .right = vocab_find(t, joined + space, length - space - 1),
        .joined = vocab_find(t, joined, length - 1),
        .score = -(float)rank,
    };
    if (merge.left < 0 || merge.right < 0 || merge.joined < 0)
        return !strict || fail(error, ERROR_INPUT, "merge %u joins or makes a token that is not in the vocab", rank);
    if (strict || !g_hash_table_contains(t->merges, &merge))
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
