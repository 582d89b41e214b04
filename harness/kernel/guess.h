/* Matches a shader's names with an op's. A guess that could be wrong unseen is not made: each returns NULL then. */
#pragma once

#include "op/op.h"

/* The op that a file or an entry point is named after, such as soft_max.wgsl or kernel_softmax. */
const op_def *guess_op(const char *name);

typedef struct {
    const char *name;
    bool is_read_only, is_write_only;
    const char *operand; /* the guess */
} guess_buffer;

/* Sets the operand of each of a shader's buffers. `op` may be NULL, here and below. */
void guess_operands(const op_def *op, guess_buffer *buffers, size_t count);

/* The variable that a param stands for, or "0" for padding. */
const char *guess_value(const op_def *op, const char *name, bool is_float);
