/* Reads the outline of a source without compiling it. It runs no preprocessor, so it sets aside all that depends on
 * one, and its users draw no conclusion from what might lie there. */
#pragma once

#include "kernel/recipe.h"

/* A declaration or a definition outside any function: `head { body } tail;`. */
typedef struct {
    char *head, *body, *tail; /* the last two are NULL where it has none. A # marks where text was set aside */
    char *function;           /* its name, if it defines one */
    size_t body_at;           /* in the source */
} scan_item;

typedef struct {
    GArray *items; /* of scan_item; none if the braces do not pair */
    const scan_item *entry;
    GString *reached; /* the bodies of the entry point and of all that it calls */
    char *always;     /* the source without its conditional parts */
    char *aside;      /* its directives and its conditional parts */
    bool broken;      /* the braces do not pair */
} scan;

/* The text has no comments. */
scan *scan_new(const char *text, kernel_language language, const char *entry);
void scan_free(scan *s);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scan, scan_free)

#define SCAN_EACH(item, s)                                                                                             \
    for (const scan_item *(item) = (scan_item *)(s)->items->data;                                                      \
         (item) && (item) < (scan_item *)(s)->items->data + (s)->items->len; (item)++)

/* Whether the text has the name as a whole word, other than as a member after a dot. */
bool scan_mentions(const char *text, const char *name);

/* The value of an integer literal, or of a macro or a constant that is set to one; else -1. */
int64_t scan_number(const scan *s, const char *text);

/* Regular expressions, in which a dot matches a newline too. */
bool scan_matches(const char *text, const char *pattern);
char *scan_capture(const char *text, const char *pattern); /* the first group, or NULL */
GStrv scan_groups(const char *text, const char *pattern);  /* the whole match and its groups, or NULL */
char *scan_replace(const char *text, const char *pattern, const char *replacement);

/* A pattern for parentheses with all that they hold. It is one group. */
#define SCAN_PARENTHESES "(\\((?:[^()]++|(?-1))*+\\))"
