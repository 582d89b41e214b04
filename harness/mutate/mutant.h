/* A mutant is a kernel with a fault planted in its sources. */
#pragma once

#include "kernel/kernel.h"

/* Replaces the bytes from `start` to `end` of a file's text, as source_text() gives it. */
typedef struct {
    size_t file, start, end;
    const char *text;
} mutant_edit;

typedef struct {
    char *name;    /* a fault's, or the changed line as a word diff: "a.comp: if (i [-<-]{+<=+} n)" */
    char *kind;    /* a fault's class, or the kind of a mechanical change */
    char *story;   /* a fault of a catalogue has one, and a mechanical mutant none */
    GArray *edits; /* of mutant_edit, in order of file and place */
} mutant;

mutant *mutant_new(const char *name, const char *kind, const char *story);
void mutant_free(mutant *m);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mutant, mutant_free)

/* Interns the edit's text. False if it overlaps an earlier edit. */
bool mutant_add_edit(mutant *m, mutant_edit edit);

kernel *mutant_apply(const mutant *m, const kernel *original);

/* For each edit, "@ FILE:LINE", then its lines before and after, marked - and +. */
char *mutant_diff(const mutant *m, const kernel *original);
