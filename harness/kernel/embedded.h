/* The files under kernels/ and docs/examples/, which the build puts in the binary. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* in the checkout: "kernels/softmax/portable.ini" */
    size_t size;
    const unsigned char *data; /* with a NUL after it */
} embedded_file;

/* Sorted by path. The last has none. */
extern const embedded_file embedded_files[];
