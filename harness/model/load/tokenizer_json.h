/* The parts of the reader of tokenizer.json, as tokenizers 0.x ("version": "1.0") and 1.0 ("2.0") write it. */
#pragma once

#include "model/load/json_fields.h"
#include "model/text/vocabulary.h"

/* The added tokens that the other files of a folder name: arrays of objects like those of "added_tokens", or NULL. */
typedef struct {
    json_t *overriding; /* their settings replace those in tokenizer.json */
    json_t *if_new;
} more_tokens;

tokenizer *tokenizer_json_read_with(const char *path, more_tokens more, GError **error);

/* The normalisers, the pre-tokenizer, the post-processor, truncation and padding. */
bool tokenizer_json_read_steps(tokenizer *t, const json_t *root, GError **error);

/* Adds the tokens of the model and the added ones, and indexes them. */
bool tokenizer_json_read_tokens(tokenizer *t, const json_t *root, more_tokens more, GError **error);

/* The text between the brackets of model.merges. As a tree, Gemma 3's would take most of the memory that is allowed. */
typedef struct {
    const char *start, *end;
} merges_text;

/* Parses all of a file but its merges, which it leaves as an empty array. */
json_t *tokenizer_json_parse(const char *text, size_t length, merges_text *merges, GError **error);

/* Adds the merges in `parsed`, an array, and then those in `text`. */
bool tokenizer_json_read_merges(tokenizer *t, const json_t *parsed, merges_text text, GError **error);
