/* The ops and their kernels, as `assay list` describes them. */
#pragma once

#include "base/codec.h"
#include "op/op.h"

/* Its purpose and its kernels' names, in two lines. */
void op_listing_brief(GString *text, const op_def *op);

/* Its variables, operands, recipes and kernels. */
void op_listing_full(GString *text, const op_def *op);

json_t *op_listing_json(const op_def *op);
