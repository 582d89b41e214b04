/* For the program's own patterns, which must be valid. A text may hold any bytes, and ^ and $ match at each line. */
#pragma once

#include <glib.h>

/* The groups of the first match, from 0, up to the last that took part; or NULL. */
GStrv regex_find(const char *pattern, const char *text);

/* Replaces every match. The replacement may name groups, as \1. */
char *regex_replace(const char *pattern, const char *text, const char *replacement);
