/* The files under kernels/, docs/examples/ and suites/faults/, which the build puts in the binary. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* in the checkout: "kernels/softmax/portable.ini" */
    size_t size;
    const unsigned char *data; /* with a NUL after it */
} embedded_file;

/* Sorted by path. The last has none. */
extern const embedded_file embedded_files[];
