/* Views of the weights: scratch buffers that the host fills, before any pass, with some bytes of each block. */
#pragma once

#include "kernel/expression.h"

/* Reads a line of [views], as in w[0:2], transposed(2), for the scratch buffer of that index. */
bool view_read(kernel *k, size_t scratch, const ini_entry *entry, GError **error);

/* Its size at a shape. Rows that cannot be transposed are ERROR_UNSUPPORTED, and a range past the block ERROR_INPUT. */
bool view_bytes(const weight_view *view, const expression_scope *scope, int64_t *bytes, GError **error);

/* Fills all of a kernel's views. `operands` has the start of each operand's binding, and `scratch` of each buffer. */
bool views_fill(const expression_scope *scope, uint8_t *const *operands, uint8_t *const *scratch, GError **error);
