/* The regular expressions that cut a text into words. Only these few are ever run: their time is linear. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    PATTERN_NONE,
    PATTERN_GPT2,
    PATTERN_LLAMA3,
    PATTERN_QWEN2,
    PATTERN_QWEN35,
    PATTERN_TEKKEN,
    PATTERN_O200K,
    PATTERN_DEEPSEEK3,
    PATTERN_HAN_AND_KANA,
    PATTERN_PUNCTUATION,
    PATTERN_DIGIT,
    PATTERN_NUMBER,
    PATTERN_UP_TO_3_DIGITS,
    PATTERN_3_ASCII_DIGITS,
    PATTERN_COUNT,
} text_pattern;

const char *pattern_expression(text_pattern pattern);

/* Whether a tokenizer.json's expression is one of these, in any of its usual spellings. */
bool pattern_is_known(const char *expression);

/* The expression as llama.cpp runs it, which knows the case of ASCII letters alone. */
char *pattern_with_ascii_case(text_pattern pattern);
