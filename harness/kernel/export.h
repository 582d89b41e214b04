/* Puts a kernel's files into one folder. */
#pragma once

#include "kernel/types.h"

/* The kernel's files as they must be to lie in one folder, as an array of kernel_file. With `stem`, the manifest and
 * the first source take that name. */
GArray *kernel_flatten(const kernel *k, const char *stem);
