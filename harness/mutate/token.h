/* The tokens of GLSL, OpenCL C and WGSL, which are alike enough for one reader. */
#pragma once

#include "base/error.h"

typedef struct {
    enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK } kind;
    const char *text; /* interned */
    size_t file, start, end;
    bool starts_line; /* a line that does not continue the one before */
    bool in_type;     /* from < to > in such as array<f32, 4> */
} token;

/* An array of token, for a text without comments. */
GArray *token_read(const char *text, size_t file);

/* Outside the array there are tokens of TOKEN_END, with an empty text. */
const token *token_at(const GArray *tokens, gssize index);

/* Whether it is one of `choices`, which have spaces between them. */
bool token_is(const token *t, const char *choices);

/* The index of the bracket that pairs with the one at `index`, or an index just outside the array. */
gssize token_partner(const GArray *tokens, gssize index);
