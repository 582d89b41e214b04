/* Words and figures for people. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Returned by value, so that it can stand in a list of arguments: text_bytes(n).text. */
typedef struct {
    char text[32];
} text_figure;

text_figure text_bytes(double bytes);     /* "1.5 GiB" */
text_figure text_seconds(double seconds); /* "12.3 us" */

/* Fails with ERROR_INPUT: "unknown WHAT 'name'", then the nearest of the NULL-ended `known`, or all of them. */
bool text_unknown(const char *what, const char *name, const char *const *known, GError **error);

/* The index of `name` in the NULL-ended `known`, in any letter case, or -1 and text_unknown()'s error. */
int text_choose(const char *what, const char *name, const char *const *known, GError **error);

/* Whether the `length` bytes at `word` are an item of `list`, whose items have `separator` between them. */
bool text_is_among(const char *word, size_t length, const char *list, char separator);

/* A whole decimal number in [low, high]. The error names `what`. */
bool text_integer(const char *what, const char *text, int64_t low, int64_t high, int64_t *value, GError **error);

/* A finite number. */
bool text_real(const char *what, const char *text, double *value, GError **error);

/* A number, or "random" for a fresh one. NULL gives the fixed default. */
bool text_seed(const char *text, uint64_t *seed, GError **error);

/* true, yes, on or 1, and their opposites. */
bool text_boolean(const char *what, const char *text, bool *value, GError **error);

/* The length of the byte order mark that some editors put before UTF-8, or 0. */
size_t text_mark_length(const char *text);

/* The word as a shell must be given it: quoted only if it needs to be. */
char *text_shell_word(const char *word);
