/* The things that a source declares outside any function, and which of them an entry point reaches. */
#pragma once

#include <stdint.h>

#include "kernel/token.h"

typedef enum {
    OUTLINE_DECLARATION, /* head; */
    OUTLINE_BLOCK,       /* head { body }, as a struct or a buffer. What follows the brace is the next item */
    OUTLINE_FUNCTION,    /* head { body } */
    OUTLINE_VALUE,       /* head = body; */
} outline_kind;

typedef struct {
    outline_kind kind;
    const char *name;    /* interned. A declaration has none */
    GArray *head, *body; /* of token. A body has its braces */
    bool reached;
} outline_item;

typedef struct {
    GPtrArray *items;
    GArray *used;      /* the tokens of the bodies that are reached */
    GHashTable *given; /* see outline_give() */
    /* outline_read() sets the rest. */
    const outline_item *entry; /* NULL if it was not found */
    GArray *directives;        /* the tokens of those that stand under no #if */
    GArray *conditional;       /* the tokens that stand under one */
    bool broken;               /* its brackets do not pair, so it has no items */
} outline;

/* Reads a text that has no comments and no includes, and marks what the entry point reaches. It runs no preprocessor,
 * so its users draw no conclusion from what macros and conditional parts might hold. */
outline *outline_read(const char *text, const char *entry);
void outline_free(outline *o);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outline, outline_free)

/* The first item of that kind and name, or NULL. */
const outline_item *outline_find(const outline *o, outline_kind kind, const char *name);

/* The value of the tokens from `from` up to `to`, if they are arithmetic on integer literals and on macros and
 * constants that are such, and nothing in it is negative; else -1. */
int64_t outline_number(const outline *o, const GArray *tokens, gssize from, gssize to);

/* Gives a name the value that the manifest sets it to, in place of its own. */
void outline_give(const outline *o, const char *interned_name, int32_t value);

/* outline_number() for the argument that starts at `from`. */
int64_t outline_argument(const outline *o, const GArray *tokens, gssize from);

/* The steps of outline_read(), for a caller that has a preprocessor of its own. */
outline *outline_new(void);
outline_item *outline_add(outline *o, outline_item item);              /* takes its arrays; a head may be NULL */
gssize outline_read_item(outline *o, const GArray *code, gssize from); /* returns where the next starts */
void outline_reach(outline *o, const char *interned_name);
