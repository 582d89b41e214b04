/* A manifest as it was read. */
#pragma once

#include "base/ini.h"
#include "kernel/types.h"

enum { MAX_DEFINES = 48, MAX_SCRATCH = 16, MAX_PASSES = 16, MAX_SUBGROUP_SIZE = 128 };

/* Stands where `assay new --from` left something to fill in. The backslashes keep it from being a trigraph. */
#define MANIFEST_GAP "?\?\?"

/* One item of a list in a manifest. */
typedef struct {
    enum {
        ITEM_INTEGER,       /* an expression */
        ITEM_REAL,          /* one that gives a float */
        ITEM_REAL_VARIABLE, /* a real variable alone, whose value is its bits */
        ITEM_FLOAT_LITERAL, /* a float literal, with its `bits` */
        ITEM_TEXT,          /* a macro's literal text, or a uniform's name */
    } kind;
    const char *text;
    const char *name; /* of a macro, a scratch buffer, or a constant that is not set by its number */
    int variable;     /* 1 + the variable that is the whole expression, or 0: most params need no parsing */
    bool has_reals;   /* it computes with floats, so a real variable is its number */
    uint32_t bits;
    uint32_t id; /* of a specialisation constant */
    int line;
} manifest_item;

typedef struct {
    manifest_item *at;
    size_t count;
    int line; /* of its key, or of the section's heading if the key is absent */
} manifest_list;

/* A line of a [params] section. */
typedef struct {
    const char *name;
    manifest_list values;
} member_setting;

typedef struct {
    /* Past the end of the list there is nothing. A dummy is nothing too, unless the shader uses the binding. */
    enum { BIND_NOTHING, BIND_OPERAND, BIND_SCRATCH, BIND_PARAMS, BIND_DUMMY, BIND_NULL } kind;
    int index;                  /* of the operand (in place, of the output) or the scratch buffer */
    const manifest_item *zeros; /* of a dummy: its size in bytes, if the manifest gives one */
    bool is_overlap;            /* a dummy that holds the counters of overlap.h */
} binding;

typedef struct {
    const char *name; /* as in its section's heading, or empty */
    size_t source;    /* in kernel.files */
    const char *entry;
    const char *options; /* for the driver's compiler, or NULL */
    int source_line, entry_line;
    binding bindings[DEV_MAX_BINDINGS];
    manifest_list slots; /* the bindings as they were written */
    manifest_list params, groups, local, defines, constants, uniforms, when, shared;
    dev_params layout;  /* of the params, which have an item for each component */
    manifest_list args; /* as they were written, if they stand for the bindings and the params */
    dev_pixel images[DEV_MAX_BINDINGS];
    GArray *members; /* of member_setting, by name. NULL unless a [params] section sets the params */
    int members_line;
    bool prepares; /* it runs once, untimed, on the weights */
} pass;

/* Some bytes of each block of the weights, as a buffer of their own (view.h). An item with no text was not given. */
typedef struct {
    const char *name;
    int line, operand;
    manifest_item from, to, unit, tile;
    enum { NIBBLES_AS_STORED, NIBBLES_LOW_FIRST, NIBBLES_HIGH_FIRST } nibbles;
    bool transposed, widened;
} weight_view;

/* It never changes once it is loaded, so copies of a kernel share it. It owns all that they have in common. */
struct kernel_manifest {
    const char *name;
    const char *path;           /* of the manifest: on disk, or among the embedded files */
    GArray *sections;           /* of ini_section */
    GPtrArray *memory, *arrays; /* to be freed with it */
    GPtrArray *places;          /* see manifest_add_place() */
    GPtrArray *include_dirs;    /* their names, as kernel_file has them */
    size_t prelude;             /* in kernel.files, or 0 */
    bool preprocess;
    bool fast_math;
    bool may_gather;        /* gather.h */
    bool names_matrix_size; /* in an expression: if it needs cooperative matrices, it needs square ones */
    pass passes[MAX_PASSES];
    size_t n_passes;
    manifest_list scratch;
    const weight_view *views[MAX_SCRATCH]; /* by scratch buffer, or NULL */
    uint32_t prepared; /* a bit for each scratch buffer that is a view, or that a pass which `prepares` binds */
    uint32_t bound;    /* a bit for each operand that a pass binds */
    uint32_t optional; /* a bit for each operand that the plain form lacks, or that is dispensable */
    int64_t subgroup_size;
    int64_t priority;
    int64_t brief_cases; /* 0 if it has all its cases in every check */
    enum { SUITS_ANY, SUITS_GPU, SUITS_SOFTWARE } suits;
    manifest_item where;                      /* with no text if there is none */
    const struct portable_manifest *portable; /* NULL for a native kernel */
};

/* Hands memory to the manifest, to be freed with it. */
void *manifest_keep(kernel_manifest *manifest, void *memory);

/* Takes the words for a place that is not one line of the manifest's own file, and returns a negative number that
 * serves as its line. */
int manifest_add_place(kernel *k, char *place);

/* FILE:LINE */
char *manifest_place(const kernel *k, int line);

/* Puts a line's place before *error, and returns false. */
bool manifest_blame(const kernel *k, int line, GError **error);
#define fail_at(k, line, error, ...)                                                                                   \
    (error_set(error, ERROR_INPUT, __VA_ARGS__), manifest_blame(k, line, error), error_false())

kernel_tunable *manifest_find_tunable(const kernel *k, const char *name);

/* Fails unless the size is a power of two, or 0. */
bool manifest_set_subgroup_size(kernel *k, int64_t size, GError **error);

/* The slot at which a pass binds `params`, or `overlap`, or else -1. */
int pass_params_slot(const pass *p);
int pass_overlap_slot(const pass *p);
