/* The inside of a tokenizer, for the loaders that fill one: make it, add tokens in order, index them, add merges. */
#pragma once

#include <stdint.h>

#include "model/text/frame.h"
#include "model/text/normalize.h"
#include "model/text/splitter.h"

enum {
    VOCAB_MAX_TOKENS = 1 << 19,
    VOCAB_MAX_MERGES = 1 << 20,
    VOCAB_MAX_TOKEN_BYTES = 4096,
    VOCAB_MAX_TEXT_BYTES = 16 << 20,
};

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
    bool in_model; /* characters may merge into it although it is not TOKEN_PLAIN */
    bool ends_text;
    /* Of an added or control token. */
    bool strips_left, strips_right; /* it swallows the white space on that side */
    bool single_word;               /* it is not found next to a letter or digit */
    bool normalized;                /* it is normalised, and found in normalised text */
} vocab_token;

/* How the bytes of a text are written in the tokens. */
typedef enum {
    SPELL_AS_IS,
    SPELL_SPACE_MARK, /* SentencePiece: a space is TEXT_SPACE_MARK */
    SPELL_BYTES,      /* GPT-2: every byte is one of 256 printable characters */
} vocab_spelling;

/* Which of the stretches between added tokens get a space before them. */
typedef enum { PREFIX_NONE, PREFIX_FIRST, PREFIX_ALL } vocab_prefix;

typedef struct {
    const char *text;
    uint32_t length;
    int32_t id;
} vocab_name;

/* Whose way of finding added tokens is followed. They differ mainly where matches overlap. */
typedef enum {
    MATCH_TOKENIZERS_0, /* the leftmost wins, and the search goes on from its end even if it is turned down */
    MATCH_TOKENIZERS_1, /* the leftmost wins, and the search goes on from the end of what was taken */
    MATCH_LLAMA_CPP,    /* the longest wins */
} vocab_matching;

/* Finds added tokens in a text. */
typedef struct {
    GHashTable *names; /* a set of vocab_name */
    GArray *lengths;   /* of uint32_t, falling */
    bool starts[256];
} vocab_finder;

typedef struct tokenizer {
    /* Set by the loader, in the order in which they apply. */
    bool splits_special; /* as if ENCODE_NO_SPECIAL were always given */
    vocab_matching matching;
    normalizer normalizer;
    vocab_prefix prefix;
    bool prefix_if_missing; /* none before a stretch that starts with a space */
    splitter *splitter;     /* or NULL */
    vocab_spelling spelling;
    splitter *spelled_splitter; /* or NULL */
    bool whole_words;           /* a word that is a token is taken as it is, whatever the merges would make of it */
    bool fuses_unknown;         /* a row of unknown characters gives one token */
    bool by_merges;             /* tokens join by the list of merges, and not by their scores */
    bool adds_bos;
    text_frame frame;

    int32_t bos, unknown; /* or -1 */
    bool stands_in;       /* made by vocab_of_bytes() */
    GPtrArray *notes;     /* of strings, which it owns */

    GArray *tokens; /* of vocab_token */
    GStringChunk *texts;
    size_t text_bytes;

    /* Set by vocab_index(). */
    GHashTable *plain; /* a set of vocab_name: the tokens that characters may become */
    vocab_finder added_raw, added_normalized;
    int32_t byte_tokens[256]; /* or -1 */
    bool may_cut_at_spaces;   /* a word gives the same ids as its parts that start with spaces */

    GHashTable *merges; /* a set of vocab_merge */
    uint32_t n_merges;  /* with those that repeat or never apply */
} tokenizer;

typedef struct {
    int32_t left, right, joined;
    float score;
} vocab_merge;

tokenizer *vocab_new(vocab_spelling spelling);

/* Gives the next id to a copy of `token`. Except under SPELL_BYTES, a plain token such as "<0x0A>" becomes a byte. */
bool vocab_add(tokenizer *t, vocab_token token, GError **error);

/* Ends the list of tokens. Fails if it is empty, or a token that the settings name lies outside it. */
bool vocab_index(tokenizer *t, GError **error);

/* Makes a token end a text, if there is such an id. BOS and the usual ends of a chat's turn already do. */
void vocab_end_at(tokenizer *t, int64_t id);

/* Whether a token of this text ends a text or a turn in some family of models. */
bool vocab_names_an_end(const char *text, size_t length);

/* Merges that are added first apply first. `pair` is the two tokens' texts, with one space at `space` between them.
 * A `strict` merge, as in the tokenizers library, must be of tokens and replaces an equal one; others yield. */
bool vocab_add_merge(tokenizer *t, const char *pair, size_t length, size_t space, bool strict, GError **error);

/* If the tokens from id `size` on were all added to the vocabulary and no setting names one, forgets them. */
void vocab_drop_added_beyond(tokenizer *t, size_t size);

/* Adds a sentence for tokenizer_note(). It must not quote a file. */
void vocab_note(tokenizer *t, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a model with no vocabulary: byte b is token (b + 3) mod `size`, and no token ends a text. */
tokenizer *vocab_of_bytes(size_t size);

/* NULL if there is no such id. */
vocab_token *vocab_at(const tokenizer *t, int64_t id);

static inline bool vocab_is_added(const vocab_token *token)
{
    return token->kind == TOKEN_ADDED || token->kind == TOKEN_CONTROL;
}

/* The id of a text in `plain`, and that of an added or control token, or -1. */
int32_t vocab_find(const tokenizer *t, const char *text, size_t length);
int32_t vocab_find_added(const tokenizer *t, const char *text);

/* How the tokens write a space, unless under SPELL_BYTES. */
const char *vocab_space(const tokenizer *t);

/* The character that stands for a byte under SPELL_BYTES, and the byte (or -1) for a character. */
gunichar vocab_byte_character(uint8_t byte);
int vocab_character_byte(gunichar character);

/* The byte of a TOKEN_BYTE. */
uint8_t vocab_byte(const vocab_token *token);
