/* Finds and reads a kernel's files: on the disk, or among the embedded ones. */
#pragma once

#include "kernel/types.h"

enum { SOURCE_MAX_FILES = 256 };

/* A file as text with no BOM, whose lines end in \n. */
char *source_text(const kernel *k, size_t index);
char *source_file_text(const kernel_file *file);

/* The same with spaces in place of its comments, and that cut into lines. */
char *source_code(const kernel *k, size_t index);
GStrv source_code_lines(const kernel *k, size_t index);

/* A file's name in messages. */
const char *source_path(const kernel *k, size_t index);

/* False if the kernel comes compiled. */
bool source_is_text(const kernel *k);

/* The index of the file that files[from] reaches by a name, or -1. */
int source_find(const kernel *k, size_t from, const char *name);

/* The name in a line `#include "name"`, or NULL for any other line. */
char *source_included(const char *line);

/* An empty array of kernel_file. */
GArray *source_files_new(void);

/* The name, as kernel_file has it, for a path that stands in the manifest named `from`. The path may start with $ROOT.
 */
char *source_name(kernel *k, const char *from, const char *path, GError **error);

/* Reads the file of that name into an array of kernel_file. */
bool source_read(kernel *k, const char *name, GArray *files, GError **error);

/* Takes a list of names of folders, in which an #include is looked for if it is not beside its file. */
bool source_add_include_dirs(kernel *k, const char *list, GError **error);

/* These load a kernel's files: the manifest first, then each source that it names, then all that those include. */
bool source_add_manifest(kernel *k, GError **error);
bool source_add(kernel *k, size_t from, const char *name, GError **error);
bool source_add_includes(kernel *k, GError **error);

const kernel_language *source_language(const kernel *k, size_t index, GError **error);
