/* Portable kernels: one manifest and one source, from which a kernel is made in each language. docs/portable-kernels.md
 * describes both. */
#pragma once

#include "kernel/recipe.h"

/* A language that portable kernels are made in. */
struct portable_language {
    kernel_language language;
    const char *word;   /* in a heading such as [portable glsl] */
    const char *ending; /* of its sources */
    const char *suffix; /* of its kernels' names */
    const char *header; /* the first line of a source, or NULL */
    const char *prelude;
    /* Its kernels are C functions: they have names, take their buffers as arguments, get their workgroup's size at the
     * launch, and have no limit of 65,535 workgroups. Its compilers are slow, so nothing is specialised. */
    bool c_like;
};

/* The last has no word. */
extern const portable_language portable_languages[];

/* What a portable manifest says beyond the native one that is made of it. */
struct portable_recipe {
    const portable_language *language;
    const char *params;      /* their names, with commas between them */
    const char *specialized; /* a variable, or NULL */
};

/* portable.c */

/* If the kernel's manifest is a portable one, replaces it with the native one for that language. Fails with
 * ERROR_UNSUPPORTED if the manifest is not for the language. Any native manifest counts as one for the first. */
bool portable_adapt_manifest(kernel *k, const portable_language *language, GError **error);

/* The file that a kernel gets for #include "name". In a portable kernel, a few have a twin for each language. */
char *portable_include(const kernel *k, const char *name);

bool portable_is_prelude(const kernel *k, size_t file);

/* translate.c */

/* Native code for a portable source whose includes have been expanded. Lines keep their numbers: a line that is removed
 * stays empty, and one that is added starts with PORTABLE_NEWLINE. */
char *portable_translate(const kernel *k, const char *text);
#define PORTABLE_NEWLINE "\v"

/* The whole kernel as one native source with its comments, for people to read. */
char *portable_native_source(const kernel *k);
