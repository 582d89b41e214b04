/* Text to tokens and back: SentencePiece and byte-level BPE. The loaders make these. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct tokenizer tokenizer;

void tokenizer_free(tokenizer *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tokenizer, tokenizer_free)

size_t tokenizer_size(const tokenizer *t);

/* Whether the model has no vocabulary, so that this one merely numbers the bytes: worth a note to the user. */
bool tokenizer_is_bytes(const tokenizer *t);

/* Sentences for the user on what the files left open and how it was settled. NULL after the last. */
const char *tokenizer_note(const tokenizer *t, size_t index);

/* The token that starts a text, or -1. */
int32_t tokenizer_bos(const tokenizer *t);

/* Whether generation ends at this token (llama2.c: at BOS alone). Ask only of sampled tokens: a chat prompt
 * holds such tokens too. */
bool tokenizer_ends_text(const tokenizer *t, int32_t token);

/* Whether a text of this length is within the limit, and the memory, that tokenizer_encode() needs. */
bool tokenizer_can_encode(size_t length, GError **error);

enum {
    ENCODE_BOS = 1,        /* start with BOS if the model wants one */
    ENCODE_NO_SPECIAL = 2, /* the name of a control token, such as "<unk>", is ordinary text */
    ENCODE_COMPLETE =
        4, /* the text is not to be continued: truncate, pad and (with ENCODE_BOS) end it as the files ask */
};

/* An array of int32_t. `options` is a set of the above. Any bytes are accepted. */
GArray *tokenizer_encode(const tokenizer *t, const char *text, size_t length, unsigned options);

/* Prints tokens as whole UTF-8. Start from {0}. */
typedef struct {
    char pending[4]; /* the start of a character */
    size_t n_pending;
} tokenizer_stream;

/* Appends the characters that `token`, after `previous` (or -1), completes. A control token prints as nothing, and an
 * id beyond the vocabulary as "[id]". */
void tokenizer_decode(const tokenizer *t, tokenizer_stream *stream, int32_t previous, int32_t token, GString *text);

/* At the end of a text: appends U+FFFD if a character was left unfinished. */
void tokenizer_flush(tokenizer_stream *stream, GString *text);
