/* Pre-tokenizers: the patterns that cut a text into words, which no token crosses. */
#pragma once

#include "base/error.h"

typedef struct splitter splitter;

typedef enum {
    SPLIT_GPT2,
    SPLIT_LLAMA3,
    SPLIT_QWEN2,
    SPLIT_TEKKEN,
    SPLIT_DIGIT,  /* each digit apart */
    SPLIT_NUMBER, /* each run of digits apart */
    SPLIT_SPACE,  /* before each space */
    SPLIT_PATTERN_COUNT,
} split_pattern;

/* The pattern that a tokenizer.json writes so, or -1. Only these few are ever run: their time is linear. */
int splitter_find_pattern(const char *expression);

/* Adds a last stage, which cuts the words of those before it, to *s (which starts as NULL). */
bool splitter_add(splitter **s, split_pattern pattern, GError **error);
void splitter_free(splitter *s);

typedef void splitter_sink(void *context, const char *word, size_t length);

/* Gives `sink` every byte of `text`, which must be valid UTF-8: the matches, and what lies between them. */
void splitter_run(const splitter *s, const char *text, size_t length, splitter_sink *sink, void *context);
