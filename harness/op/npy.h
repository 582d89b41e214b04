/* NumPy's .npy files. */
#pragma once

#include "op/op.h"

/* Writes dense rows as a matrix of their type. bf16 is written as uint16, and a block format as rows of bytes. */
bool npy_write(const char *path, const op_extent *extent, const void *rows, GError **error);

bool npy_write_doubles(const char *path, uint64_t rows, uint64_t cols, const double *values, GError **error);

/* Reads what npy_write() wrote for this extent. */
bool npy_read(const char *path, const op_extent *extent, void *rows, GError **error);
