/* The inside of a tokenizer, for the loaders that fill one: make it, add tokens in order, index them, add merges. */
#pragma once

#include <stdint.h>

#include "model/text/splitter.h"

enum {
    VOCAB_MAX_TOKENS = 1 << 19,
    VOCAB_MAX_MERGES = 1 << 20,
    VOCAB_MAX_TOKEN_BYTES = 4096,
    VOCAB_MAX_TEXT_BYTES = 16 << 20,
};

#define VOCAB_SPACE_MARK "\xE2\x96\x81" /* U+2581 */

typedef enum {
    TOKEN_PLAIN,
    TOKEN_BYTE,    /* "<0x0A>" */
    TOKEN_ADDED,   /* found in a text before it is split, and spelled as it is */
    TOKEN_CONTROL, /* the same, but prints as nothing */
    TOKEN_UNUSED,
} token_kind;

typedef struct {
    const char *text; /* not ended by a NUL */
    uint32_t length;
    float score; /* without a list of merges, the pair that makes the token of the highest score joins first */
    token_kind kind;
    bool ends_text;
    bool strips_left, strips_right; /* an added token swallows the white space on that side */
} vocab_token;

/* How the bytes of a text are written in the tokens. */
typedef enum {
    SPELL_AS_IS,
    SPELL_SPACE_MARK, /* SentencePiece: a space is VOCAB_SPACE_MARK */
    SPELL_BYTES,      /* GPT-2: every byte is one of 256 printable characters */
} vocab_spelling;

/* Which of the stretches between added tokens get a space before them. */
typedef enum { PREFIX_NONE, PREFIX_FIRST, PREFIX_ALL } vocab_prefix;

typedef struct tokenizer {
    /* Set by the loader. */
    vocab_spelling spelling;
    vocab_prefix prefix;
    bool prefix_if_missing; /* none before a stretch that starts with a space */
    bool composes;          /* the text is normalised to NFC */
    bool whole_words;       /* a word that is a token is taken as it is, whatever the merges would make of it */
    bool by_merges;         /* tokens join by the list of merges, and not by their scores */
    bool adds_bos;
    bool stands_in;       /* made by vocab_of_bytes() */
    int32_t bos, unknown; /* or -1 */
    splitter *splitter;   /* NULL: the text is one word */
    GPtrArray *notes;     /* of strings, which it owns */

    GArray *tokens; /* of vocab_token */
    GStringChunk *texts;
    size_t text_bytes;

    /* Set by vocab_index(). */
    GHashTable *plain, *added; /* sets of vocab_token */
    GArray *added_lengths;     /* of uint32_t, falling */
    bool added_starts[256];
    int32_t byte_tokens[256]; /* or -1 */
    bool spans_words;         /* a token has a space after something else */

    GHashTable *merges; /* a set of vocab_merge */
} tokenizer;

typedef struct {
    int32_t left, right, joined;
    float score;
} vocab_merge;

tokenizer *vocab_new(vocab_spelling spelling);

/* Gives the next id to a copy of `token`. Except under SPELL_BYTES, a plain token such as "<0x0A>" becomes a byte. */
bool vocab_add(tokenizer *t, vocab_token token, GError **error);

/* Ends the list of tokens. Fails if it is empty, or `bos` or `unknown` lies outside it. */
bool vocab_index(tokenizer *t, GError **error);

/* Makes a token end a text, if there is such an id. BOS and the usual ends of a chat's turn already do. */
void vocab_end_at(tokenizer *t, int64_t id);

/* Merges that are added first apply first. `pair` is the two tokens' texts, with one space at `space` between them. */
bool vocab_add_merge(tokenizer *t, const char *pair, size_t length, size_t space, GError **error);

/* For a model with no vocabulary: byte b is token (b + 3) mod `size`, and no token ends a text. */
tokenizer *vocab_of_bytes(size_t size);

/* NULL if there is no such id. */
vocab_token *vocab_at(const tokenizer *t, int64_t id);

/* The id of a text in `plain` or `added`, or -1. */
int32_t vocab_find(const tokenizer *t, GHashTable *set, const char *text, size_t length);

/* The character that stands for a byte under SPELL_BYTES, and the byte (or -1) for a character. */
gunichar vocab_byte_character(uint8_t byte);
int vocab_character_byte(gunichar character);

/* The byte of a TOKEN_BYTE. */
uint8_t vocab_byte(const vocab_token *token);
