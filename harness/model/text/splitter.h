/* Pre-tokenizers: stages that cut a text into words, which no token crosses. */
#pragma once

#include "base/error.h"

typedef struct splitter splitter;

/* What becomes of a match. */
typedef enum {
    SPLIT_ISOLATED,
    SPLIT_REMOVED,
    SPLIT_MERGED_WITH_PREVIOUS,
    SPLIT_MERGED_WITH_NEXT,
    SPLIT_CONTIGUOUS, /* neighbouring matches make one word */
} split_behavior;

typedef struct {
    const char *pattern; /* one of patterns.h, or a literal that is not empty */
    bool literal;
    bool inverted; /* `behavior` holds for what lies between the matches */
    split_behavior behavior;
} split_rule;

/* Adds a last stage, which cuts the words of those before it, to *s (which starts as NULL). */
bool splitter_add(splitter **s, split_rule rule, GError **error);
void splitter_free(splitter *s);

typedef void splitter_sink(void *context, const char *word, size_t length);

/* Gives `sink` each word. A run of bytes that are not UTF-8 is a word of its own, and with `s` NULL the text is one. */
void splitter_run(const splitter *s, const char *text, size_t length, splitter_sink *sink, void *context);
