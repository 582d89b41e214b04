/* Edits a source at the places of its tokens, so that all else stays as it was written. */
#pragma once

#include "kernel/outline.h"
#include "kernel/types.h"

typedef struct {
    const char *text;
    char *code; /* the text with spaces in place of its comments */
    GArray *tokens;
    outline *outline; /* with the items of every branch of an #if */
    GArray *edits;
} editor;

/* Lets `plan` ask for edits, and replaces *text with their result. With `keep_lines`, each line keeps its number. */
void edit_source(char **text, void (*plan)(editor *e, const kernel *k), const kernel *k, bool keep_lines);

/* Replaces the bytes from `start` up to `end`. An edit that starts inside another is ignored. */
G_GNUC_PRINTF(4, 5) void edit_replace(editor *e, size_t start, size_t end, const char *format, ...);

/* Removes what runs from one token through another, with its semicolon and the comments above and beside it. */
void edit_remove(editor *e, const token *first, const token *last);
