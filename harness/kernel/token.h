/* The lexer of GLSL, OpenCL C and WGSL, which are alike enough for one. */
#pragma once

#include "base/error.h"

/* Turns comments into spaces, in place, so that positions and lines stay. Only some languages' comments nest. */
char *token_blank_comments(char *text, bool nested);

/* What follows `#word` in a line. NULL unless it is that directive, and what follows begins with `start`. */
const char *token_directive(const char *line, const char *word, const char *start);

bool token_is_identifier(const char *text);

typedef struct {
    enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK } kind;
    const char *text; /* interned */
    size_t file, start, end;
    bool starts_line; /* a line that does not continue the one before */
    bool in_type;     /* from < to > in such as array<f32, 4> */
} token;

/* An array of token, for a text without comments. */
GArray *token_read(const char *text, size_t file);

/* A new array with the tokens from `from` up to `to`. */
GArray *token_slice(const GArray *tokens, gssize from, gssize to);

/* Outside the array there are tokens of TOKEN_END, with an empty text. */
const token *token_at(const GArray *tokens, gssize index);

/* Whether it is one of `choices`, which have spaces between them. A choice such as sub_group_* is a prefix. */
bool token_is(const token *t, const char *choices);

/* The index of the first that is one of `choices`, other than a member after a dot; or -1. */
gssize token_find(const GArray *tokens, const char *choices);

static inline bool token_occurs(const GArray *tokens, const char *choices)
{
    return token_find(tokens, choices) >= 0;
}

/* The index of the first that is one of `first` and is followed by one of `second`; or -1. */
gssize token_find_pair(const GArray *tokens, const char *first, const char *second);

/* From `from` on, the index of the first of `marks` that stands outside brackets and types, or one past the array. */
gssize token_find_outside(const GArray *tokens, gssize from, const char *marks);

/* The index of the bracket that pairs with the one at `index`, or an index just outside the array. */
gssize token_partner(const GArray *tokens, gssize index);

/* The index at which the next line starts. */
gssize token_line_end(const GArray *tokens, gssize index);
