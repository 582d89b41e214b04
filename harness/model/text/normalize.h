/* What a tokenizer does to the characters of a text before it cuts words. Bytes that are not UTF-8 pass unchanged. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TEXT_SPACE_MARK "\xE2\x96\x81" /* U+2581, SentencePiece's space */

/* These steps give the same text in any order. */
typedef struct {
    bool composes;      /* NFC */
    bool prepends_mark; /* to a text that is not empty */
    bool marks_spaces;
} normalizer;

/* Replaces the contents of `out`. */
void normalize(normalizer steps, const char *text, size_t length, GString *out);

/* The length of the start of `text` that is all valid UTF-8, or all invalid. */
size_t text_run_length(const char *text, size_t length, bool valid);
