#include "model/text/words.h"

#include <string.h>

word_encoder word_encoder_for(const tokenizer *t, GArray *ids)
{
    return (word_encoder){
        .t = t, .ids = ids, .merger = merger_for(t), .prefixed = g_string_new(NULL), .spelled = g_string_new(NULL)};
}

void word_encoder_clear(word_encoder *e)
{
    merger_clear(&e->merger);
    g_string_free(e->prefixed, true);
    g_string_free(e->spelled, true);
}

static void emit(word_encoder *e, int32_t id)
{
    if (id >= 0)
        g_array_append_val(e->ids, id);
}

static bool starts_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static bool emit_bytes(word_encoder *e, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (e->t->byte_tokens[(uint8_t)text[i]] < 0)
            return false;
    for (size_t i = 0; i < length; i++)
        emit(e, e->t->byte_tokens[(uint8_t)text[i]]);
    return true;
}

/* A character that is no token falls back on its bytes, and failing that on the unknown token. As in the tokenizers
 * library, that waits for the next character that is a token, and so comes after any bytes between. */
static void emit_characters(word_encoder *e, const char *word, size_t length)
{
    int32_t waiting = -1;
    for (size_t at = 0, width; at < length; at += width) {
        for (width = 1; width < 4 && at + width < length && (word[at + width] & 0xC0) == 0x80;)
            width++;
        int32_t id = vocab_find(e->t, word + at, width);
        if (id < 0 && emit_bytes(e, word + at, width))
            continue;
        if (id >= 0 || !e->t->fuses_unknown)
            emit(e, waiting);
        emit(e, id);
        waiting = id < 0 ? e->t->unknown : -1;
    }
    emit(e, waiting);
}

static void merge_word(word_encoder *e, const char *word, size_t length)
{
    int32_t whole = e->t->whole_words ? vocab_find(e->t, word, length) : -1;
    if (whole >= 0) {
        emit(e, whole);
        return;
    }
    guint first = e->ids->len;
    emit_characters(e, word, length);
    if (e->ids->len > first) {
        size_t kept = merger_run(&e->merger, &g_array_index(e->ids, int32_t, first), e->ids->len - first);
        g_array_set_size(e->ids, first + (guint)kept);
    }
}

/* SentencePiece takes a text as one word. If no token spans a space, cutting at spaces gives the same ids sooner. */
static void encode_spelled(void *context, const char *text, size_t length)
{
    word_encoder *e = context;
    const char *space = vocab_space(e->t);
    size_t start = 0, width = strlen(space);
    for (size_t at = width; e->t->may_cut_at_spaces && at < length; at++)
        if (text[at] == *space && starts_with(text + at, length - at, space) &&
            !starts_with(text + at - width, width, space)) {
            merge_word(e, text + start, at - start);
            start = at;
        }
    merge_word(e, text + start, length - start);
}

static void encode_word(void *context, const char *text, size_t length)
{
    word_encoder *e = context;
    if (e->t->spelling == SPELL_BYTES) {
        g_string_truncate(e->spelled, 0);
        for (size_t i = 0; i < length; i++)
            g_string_append_unichar(e->spelled, vocab_byte_character((uint8_t)text[i]));
    } else {
        normalize((normalizer){.marks_spaces = e->t->spelling == SPELL_SPACE_MARK}, text, length, e->spelled);
    }
    splitter_run(e->t->spelled_splitter, e->spelled->str, e->spelled->len, encode_spelled, e);
}

static bool wants_prefix(const tokenizer *t, const char *text, size_t length, bool first)
{
    bool spaced = text[0] == ' ' || starts_with(text, length, vocab_space(t));
    return (t->prefix == PREFIX_ALL || (t->prefix == PREFIX_FIRST && first)) && !(t->prefix_if_missing && spaced);
}

void words_encode(word_encoder *e, const char *text, size_t length, bool first)
{
    if (wants_prefix(e->t, text, length, first)) {
        g_string_assign(e->prefixed, " ");
        g_string_append_len(e->prefixed, text, (gssize)length);
        text = e->prefixed->str;
        length++;
    }
    splitter_run(e->t->splitter, text, length, encode_word, e);
}
