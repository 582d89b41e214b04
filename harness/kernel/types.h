/* What a kernel is made of. kernel.h has what can be done with one. */
#pragma once

#include "device/device.h"
#include "op/contract.h"

/* The environment variable with the folder that $ROOT stands for in a manifest. Workers inherit it. */
#define KERNEL_ROOT_VARIABLE "ASSAY_ROOT"

/* Name a source so to a compiler that takes a name. */
#define LANGUAGE_SOURCE_NAME "assay-unit"

/* A file that a kernel is made of. */
typedef struct {
    char *name; /* as the manifest or an #include reaches it: relative to the manifest's folder */
    GBytes *contents;
    const char *path; /* from which it was read, for messages */
} kernel_file;

/* A parameter of the [tune] section: a macro in the source, and a name in expressions. */
typedef struct {
    const char *name;
    int64_t value;
    GArray *choices; /* of int64_t; the first is the default */
} kernel_tunable;

typedef struct kernel_language kernel_language; /* language.h */
typedef struct kernel_manifest kernel_manifest; /* manifest.h, which is private to this folder */

typedef struct {
    char *name; /* with each tunable that is not at its default: "subgroup:ROWS=4" */
    char *spec; /* what kernel_find() takes to give this kernel again: its name, or its manifest's path, likewise */
    const char *doc;  /* the manifest's `about`, or NULL */
    char hash[17];    /* of all its files and settings */
    const char *root; /* the folder that $ROOT stood for, or NULL if the manifest does not name it */
    bool builtin;
    const kernel_language *language;
    op_contract contract;
    uint32_t features;      /* the dev_feature bits that it requires */
    uint32_t subgroup_size; /* the one that it asks for, or 0 */
    bool overlaps;          /* it has the setting overlap=1 (overlap.h) */
    GArray *files;          /* of kernel_file: the manifest, then the sources, then what they include */
    GArray *tunables;       /* of kernel_tunable */
    kernel_manifest *manifest;
} kernel;
