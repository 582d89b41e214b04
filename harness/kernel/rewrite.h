/* Edits source text by regular expressions, and keeps the numbers of its lines. */
#pragma once

#include "base/error.h"

/* Ends a line that an edit has added. For a compiler it becomes a space, and for a reader a newline. */
#define SOFT_NEWLINE "\v"

#define RE_NAME "(?://\\N*(*SKIP)(*FAIL)|(?<![\\w.]))" /* a word starts, and is no member and in no comment */
#define RE_PARENTHESES "(\\(((?:[^()]++|(?-2))*)\\))"  /* two groups: with them, and what they hold */
#define RE_COMMENT "(?:^//\\N*\\n)*"
#define RE_BRACES "(\\{(?:[^{}]++|(?-1))*+\\})"
#define RE_FUNCTION "(?<=\\w )(\\w+)\\(([^()]*)\\)\\s*" RE_BRACES /* its name, its parameters and its body */

/* These free *text and put the new one in its place. ^ and $ match at each line. */
void rewrite(char **text, const char *pattern, const char *replacement);
void rewrite_piece(char **text, const char *piece, const char *replacement); /* both are literal */

/* Expands all uses of each macro that `chosen` accepts, given its #define line, and removes that line. */
void rewrite_expand_macros(char **text, bool (*chosen)(const char *definition, const void *data), const void *data);

/* An array with the groups of each match. */
GPtrArray *rewrite_find(const char *text, const char *pattern);

/* Whether a literal word stands between two patterns. */
bool rewrite_has_word(const char *text, const char *before, const char *word, const char *after);
