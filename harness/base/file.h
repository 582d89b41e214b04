/* Whole files in and out. A file that is written appears under its name complete, or not at all. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* The contents, with a NUL after them. `size` may be NULL. Errors name the path. */
char *file_read(const char *path, size_t *size, GError **error);

/* The same, except that "-" is standard input. */
static inline char *file_read_input(const char *path, size_t *size, GError **error)
{
    return file_read(g_str_equal(path, "-") ? "/dev/stdin" : path, size, error);
}

/* A read-only mapping of a regular file. */
GBytes *file_map(const char *path, GError **error);

bool file_write(const char *path, const void *data, size_t size, GError **error);

/* Tries a path before a long run whose results go there, and leaves no file behind. `path` may be NULL. */
bool file_can_write(const char *path, GError **error);

/* Whether two paths lead to one regular file, which need not exist yet. */
bool file_is_same(const char *first, const char *second);

/* The path of `name`, which may be relative to the folder of the file `from`. */
char *file_beside(const char *from, const char *name);

/* A path to an existing file, from a folder that need not exist yet. */
char *file_relative(const char *path, const char *folder);

/* Makes a folder and its parents. */
bool file_make_folder(const char *path, GError **error);

/* A file being written to `stream`, under a temporary name. The path "-" is standard output. A link
 * stays, and its target is replaced. */
typedef struct {
    FILE *stream;
    char *path, *temporary;
} file_draft;

file_draft *file_draft_open(const char *path, GError **error);

/* Gives the file its name, or reports any write that failed. */
bool file_draft_commit(file_draft *draft, GError **error);

/* Removes the file unless it was committed. */
void file_draft_free(file_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(file_draft, file_draft_free)

/* A blob from a folder of assay's XDG cache, or NULL if it is absent or damaged. `key` is any text that holds all that
 * the blob depends on. */
GBytes *file_cache_get(const char *folder, const char *key);

/* Stores a blob with its checksum. A cache that cannot be written is no error. */
void file_cache_put(const char *folder, const char *key, const void *data, size_t size);
