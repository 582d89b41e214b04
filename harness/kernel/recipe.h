/* A manifest as it was read, and the functions that this folder's files share. */
#pragma once

#include "base/memory.h"
#include "kernel/ini.h"
#include "kernel/source.h"
#include "op/shape.h"

enum { MAX_DEFINES = 48, MAX_SCRATCH = 8, MAX_PASSES = 16, MAX_SUBGROUP_SIZE = 128, BINDING_GRAIN = 16 };

/* One item of a list in a manifest. */
typedef struct {
    enum {
        TERM_INTEGER, /* an expression */
        TERM_REAL,    /* a real variable alone, whose value is its bits */
        TERM_FLOAT,   /* a float literal, with its `bits` */
        TERM_TEXT,    /* a macro's literal text, or a uniform's name */
    } kind;
    const char *text;
    const char *name; /* of a macro or a scratch buffer */
    int variable;     /* 1 + the variable that is the whole expression, or 0: most params need no parsing */
    uint32_t bits;
    uint32_t id; /* of a specialisation constant */
    int line;
} term;

typedef struct {
    term *at;
    size_t count;
    int line; /* of its key, or of the section's heading if the key is absent */
} term_list;

typedef struct {
    enum { BIND_NOTHING, BIND_OPERAND, BIND_SCRATCH, BIND_PARAMS } kind;
    int index; /* of the operand (in place, of the output) or the scratch buffer */
} binding;

typedef struct {
    size_t source; /* in kernel.files */
    const char *entry;
    int source_line, entry_line;
    binding bindings[DEV_MAX_BINDINGS];
    term_list slots; /* the bindings as they were written */
    term_list params, groups, local, defines, constants, uniforms, when;
    dev_params layout; /* of the params, which have an item for each component */
} pass;

typedef struct portable_recipe portable_recipe;
typedef struct portable_language portable_language;

/* It never changes once it is loaded, so copies of a kernel share it. */
struct kernel_recipe {
    const char *name;
    const char *path;       /* of the manifest: on disk, or among the embedded files */
    GPtrArray *shown_paths; /* by file: its name in messages */
    GArray *sections;       /* of ini_section */
    GPtrArray *owned;       /* what the terms point to */
    pass passes[MAX_PASSES];
    size_t n_passes;
    term_list scratch;
    uint32_t bound;    /* a bit for each operand that a pass binds */
    uint32_t optional; /* a bit for each operand that the plain form lacks, or that is dispensable */
    uint32_t subgroup_size;
    int64_t priority;
    enum { SUITS_ANY, SUITS_GPU, SUITS_SOFTWARE } suits;
    term where;                      /* with no text if there is none */
    const portable_recipe *portable; /* NULL for a native kernel */
};

/* kernel.c */

/* Like kernel_open(), but a portable manifest gives its kernel in that language, and not in the first. */
kernel *kernel_open_as(const char *path, bool builtin, const portable_language *language, GError **error);

void kernel_file_clear(void *data);

/* Hands memory to the recipe, to be freed with it. */
void *recipe_keep(kernel_recipe *recipe, void *memory);

/* Puts the manifest's path and a line before *error, and returns false. */
bool manifest_blame(const kernel *k, int line, GError **error);
#define fail_at(k, line, error, ...)                                                                                   \
    (error_set(error, ERROR_INPUT, __VA_ARGS__), manifest_blame(k, line, error) && false)

kernel_tunable *kernel_find_tunable(const kernel *k, const char *name);

bool kernel_ask_subgroup_size(kernel *k, int64_t size, GError **error);

/* export.c */

/* The kernel's files as they must be to lie in one folder, as an array of kernel_file. With `stem`, the manifest and
 * the first source take that name. */
GArray *kernel_flatten(const kernel *k, const char *stem);

/* manifest.c */

/* Fills a kernel from its first file. */
bool manifest_read(kernel *k, GError **error);

/* pass.c */

extern const char *const pass_keys[];

/* Adds the pass of a section, which inherits from `head`, the [kernel] section. */
bool pass_read(kernel *k, const ini_section *section, const ini_section *head, GError **error);

/* The slot at which a pass binds `params`, or -1. */
int pass_params_slot(const pass *p);

/* term.c */

/* What an expression's names stand for. */
typedef struct {
    const kernel *kernel;
    const dev_info *device;
    const op_shape *shape;
} term_scope;

/* Checks an expression's syntax and names, notes its variables in the contract, and sets its kind. It may be a real
 * variable or a float literal only with `reals`. */
bool term_check(kernel *k, term *t, bool reals, GError **error);

/* Whether a text is an expression over the names that a manifest has. */
bool term_is_expression(const kernel *k, const char *text);

/* Errors give the file, the line and the shape. */
bool term_value(const term *t, const term_scope *scope, int64_t *value, GError **error);

bool is_identifier(const char *text);

/* source.c */

/* Adds the file that the manifest or a source (files[from]) names, unless it is there, and returns its index. */
int source_add(kernel *k, size_t from, const char *name, GError **error);

/* Adds all that the sources include. */
bool source_add_includes(kernel *k, GError **error);

/* Adds the manifest as the first file. */
bool source_add_manifest(kernel *k, GError **error);

/* The index of the file that files[from] reaches by a name, or -1. */
int source_find(const kernel *k, size_t from, const char *name);

/* Turns comments into spaces, in place, so that positions and lines stay. Only WGSL's nest. */
char *source_blank_comments(char *text, bool nested);

/* A file's lines without their comments. */
GStrv source_code_lines(const kernel *k, size_t index);

/* The name in a line `#include "name"`, or NULL for any other line. */
char *source_included(const char *line);

/* What follows `#word` in a line, or NULL if it is not that directive. */
const char *source_directive(const char *line, const char *word);

bool source_language(const kernel *k, size_t index, kernel_language *language, GError **error);
