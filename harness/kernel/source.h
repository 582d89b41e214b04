/* Finds and reads a kernel's files: on the disk, or among the embedded ones. */
#pragma once

#include "kernel/kernel.h"

/* Loads a manifest from the disk, or from the embedded files. */
kernel *kernel_open(const char *path, bool builtin, GError **error);

/* A file as text with no BOM, whose lines end in \n. */
char *source_text(const kernel *k, size_t index);

/* A file's name in messages. */
const char *source_path(const kernel *k, size_t index);

/* False if the kernel comes compiled. */
bool source_is_text(const kernel *k);
