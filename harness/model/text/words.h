/* The tokens of a text that holds no added token: it is cut into words, and their characters are merged. */
#pragma once

#include "model/text/merge.h"

typedef struct {
    const tokenizer *t;
    GArray *ids; /* of int32_t: the caller's, which grows */
    merger merger;
    GString *prefixed, *spelled;
} word_encoder;

word_encoder word_encoder_for(const tokenizer *t, GArray *ids);
void word_encoder_clear(word_encoder *e);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(word_encoder, word_encoder_clear)

/* `text` is normalised and not empty. `first`: no added token came before it. */
void words_encode(word_encoder *e, const char *text, size_t length, bool first);
