/* Cuts a text at its added tokens, by the rules of the tokenizers library or of llama.cpp. */
#pragma once

#include "model/text/vocabulary.h"

typedef struct {
    const tokenizer *t;
    const vocab_finder *finder;
    bool no_special;                                                 /* control tokens stay in the text */
    void (*on_text)(void *context, const char *text, size_t length); /* never empty */
    void (*on_token)(void *context, int32_t id);
    void *context;
} added_cutter;

void added_cut(const added_cutter *cutter, const char *text, size_t length);
