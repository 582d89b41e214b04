/* A text is cut at its added tokens into stretches, those into words, and words into characters, which are merged. */
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "model/text/merge.h"
#include "model/text/tokenizer.h"

typedef struct {
    const tokenizer *t;
    GArray *ids;
    merger *merger;
    GString *stretch, *word;
    bool no_special;
} encoder;

static void emit(encoder *e, int32_t id)
{
    if (id >= 0)
        g_array_append_val(e->ids, id);
}

static void spell(vocab_spelling spelling, const char *text, size_t length, GString *word)
{
    g_string_truncate(word, 0);
    for (size_t i = 0; i < length; i++) {
        if (spelling == SPELL_BYTES)
            g_string_append_unichar(word, vocab_byte_character((uint8_t)text[i]));
        else if (spelling == SPELL_SPACE_MARK && text[i] == ' ')
            g_string_append(word, VOCAB_SPACE_MARK);
        else
            g_string_append_c(word, text[i]);
    }
}

/* A character that is no token falls back on its bytes, and failing that on the unknown token. */
static void emit_character(encoder *e, const char *text, size_t length)
{
    int32_t id = vocab_find(e->t, e->t->plain, text, length);
    bool as_bytes = id < 0;
    for (size_t i = 0; i < length; i++)
        as_bytes &= e->t->byte_tokens[(uint8_t)text[i]] >= 0;
    if (!as_bytes)
        emit(e, id < 0 ? e->t->unknown : id);
    for (size_t i = 0; as_bytes && i < length; i++)
        emit(e, e->t->byte_tokens[(uint8_t)text[i]]);
}

static void encode_word(void *context, const char *text, size_t length)
{
    encoder *e = context;
    spell(e->t->spelling, text, length, e->word);
    const char *word = e->word->str;
    int32_t whole = e->t->whole_words ? vocab_find(e->t, e->t->plain, word, e->word->len) : -1;
    emit(e, whole);
    guint first = e->ids->len;
    for (size_t at = 0, width; whole < 0 && at < e->word->len; at += width) {
        for (width = 1; width < 4 && (word[at + width] & 0xC0) == 0x80;)
            width++;
        emit_character(e, word + at, width);
    }
    if (e->ids->len > first) {
        size_t kept = merger_run(e->merger, &g_array_index(e->ids, int32_t, first), e->ids->len - first);
        g_array_set_size(e->ids, first + (guint)kept);
    }
}

/* SentencePiece takes a text as one word. If no token spans a space, cutting at spaces gives the same ids sooner. */
static void encode_unsplit(encoder *e, const char *text, size_t length)
{
    bool may_cut = !e->t->spans_words && !e->t->whole_words && e->t->spelling != SPELL_BYTES;
    size_t start = 0;
    for (size_t at = 1; may_cut && at < length; at++)
        if (text[at] == ' ' && text[at - 1] != ' ' && text[at - 1] != VOCAB_SPACE_MARK[2]) {
            encode_word(e, text + start, at - start);
            start = at;
        }
    encode_word(e, text + start, length - start);
}

/* The length of the start of `text` that is all valid UTF-8, or all invalid. Normalising sorts each row of
 * combining marks in quadratic time, so a row far longer than any script's is cut. */
static size_t run_length(const tokenizer *t, const char *text, size_t length, bool valid)
{
    enum { MAX_MARKS = 256 };
    size_t at = 0;
    for (size_t marks = 0; at < length && marks < MAX_MARKS;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)text + at, (ssize_t)(length - at), &character);
        if ((width > 0) != valid)
            break;
        at += valid ? (size_t)width : 1;
        marks = valid && t->composes && utf8proc_category(character) == UTF8PROC_CATEGORY_MN ? marks + 1 : 0;
    }
    return at;
}

static void encode_valid(encoder *e, const char *text, size_t length)
{
    uint8_t *composed = NULL;
    utf8proc_ssize_t size = -1;
    if (e->t->composes)
        size = utf8proc_map((const uint8_t *)text, (ssize_t)length, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (size >= 0) {
        text = (const char *)composed;
        length = (size_t)size;
    }
    if (e->t->splitter)
        splitter_run(e->t->splitter, text, length, encode_word, e);
    else
        encode_unsplit(e, text, length);
    free(composed);
}

static bool wants_prefix(const tokenizer *t, const char *text, size_t length, bool first)
{
    bool spaced = text[0] == ' ' || (t->spelling == SPELL_SPACE_MARK && length >= strlen(VOCAB_SPACE_MARK) &&
                                     memcmp(text, VOCAB_SPACE_MARK, strlen(VOCAB_SPACE_MARK)) == 0);
    return (t->prefix == PREFIX_ALL || (t->prefix == PREFIX_FIRST && first)) && !(t->prefix_if_missing && spaced);
}

static void encode_stretch(encoder *e, const char *text, size_t length, bool first)
{
    if (!length)
        return;
    if (wants_prefix(e->t, text, length, first)) {
        g_string_assign(e->stretch, " ");
        g_string_append_len(e->stretch, text, (gssize)length);
        text = e->stretch->str;
        length++;
    }
    if (!e->t->splitter && !e->t->composes) {
        encode_unsplit(e, text, length);
        return;
    }
    /* Patterns and normalisation know only characters, so a run of stray bytes is a word of its own. */
    for (size_t at = 0; at < length;) {
        size_t valid = run_length(e->t, text + at, length - at, true);
        size_t stray = run_length(e->t, text + at + valid, length - at - valid, false);
        if (valid)
            encode_valid(e, text + at, valid);
        if (stray)
            encode_word(e, text + at + valid, stray);
        at += valid + stray;
    }
}

/* The longest added token that `text` starts with, or -1. */
static int32_t find_added(const encoder *e, const char *text, size_t length)
{
    const tokenizer *t = e->t;
    int32_t id = -1;
    for (guint i = 0; t->added_starts[(uint8_t)text[0]] && id < 0 && i < t->added_lengths->len; i++) {
        if (g_array_index(t->added_lengths, uint32_t, i) <= length)
            id = vocab_find(t, t->added, text, g_array_index(t->added_lengths, uint32_t, i));
        if (id >= 0 && e->no_special && vocab_at(t, id)->kind == TOKEN_CONTROL)
            id = -1;
    }
    return id;
}

static void encode_text(encoder *e, const char *text, size_t length)
{
    size_t start = 0;
    for (size_t at = 0; at < length;) {
        int32_t id = find_added(e, text + at, length - at);
        if (id < 0) {
            at++;
            continue;
        }
        const vocab_token *token = vocab_at(e->t, id);
        size_t end = at;
        while (token->strips_left && end > start && g_ascii_isspace(text[end - 1]))
            end--;
        encode_stretch(e, text + start, end - start, start == 0);
        emit(e, id);
        for (at += token->length; token->strips_right && at < length && g_ascii_isspace(text[at]);)
            at++;
        start = at;
    }
    if (start < length)
        encode_stretch(e, text + start, length - start, start == 0);
}

bool tokenizer_can_encode(size_t length, GError **error)
{
    enum { MAX_BYTES = 256 << 20, SCRATCH_PER_BYTE = 64 }; /* at worst the text is one word */
    if (length > MAX_BYTES)
        return fail(error, ERROR_INPUT, "the text is longer than %d MiB", MAX_BYTES >> 20);
    return memory_suffices((double)length * SCRATCH_PER_BYTE, "tokenising the text", error);
}

GArray *tokenizer_encode(const tokenizer *t, const char *text, size_t length, unsigned options)
{
    g_auto(merger) scratch = merger_for(t);
    g_autoptr(GString) stretch = g_string_new(NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    encoder e = {.t = t,
                 .ids = g_array_new(false, false, sizeof(int32_t)),
                 .merger = &scratch,
                 .stretch = stretch,
                 .word = word,
                 .no_special = options & ENCODE_NO_SPECIAL};
    /* A chat template may spell BOS out, and two of them harm a model's answers. */
    if (options & ENCODE_BOS && t->adds_bos && !(length && find_added(&e, text, length) == t->bos))
        emit(&e, t->bos);
    encode_text(&e, text, length);
    return e.ids;
}
