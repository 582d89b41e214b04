/* Fits a recipe's values to a case that gives some OPERAND_type. Recipes are written for f32, whose range is far wider
 * than f16's, and whose values lie far closer than bf16's. Signs, zeros, infinities and NaNs stay as they are. */
#pragma once

#include "op/op.h"

/* The inputs of `shape`, from those that were drawn for it in the plain types. */
op_data *op_narrow_inputs(const op_data *plain, const op_shape *shape, GError **error);

/* Scales inputs by powers of two, until few values of an f16 output overflow and not all are about to vanish. */
bool op_fit_outputs(op_data *data, GError **error);
