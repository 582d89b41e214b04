/* What the ops share whose outputs each follow from the inputs at the same place. */
#pragma once

#include "op/ops/rows.h"
#include "reference/elementwise.h"

/* clang-format off */
#define OP_BOUNDARIES "rows=1,cols=1", "rows=3,cols=67", "rows=257,cols=2", "rows=1,cols=14337"

/* Enough for over 65,535 workgroups of 64, at a quarter of the cost of OP_MANY_VALUES. */
#define OP_4M_VALUES "rows=1031,cols=4100"

/* An op's large shapes. `others` is "", or further variables after a comma. */
#define OP_LARGE_SHAPES(most, others)                                                                                  \
    .real_sizes = SHAPES(OP_LONG_ROW others ":uniform", OP_MANY_ROWS others ":tiled"),                                 \
    .largest = SHAPES(most others ":tiled"),                                                                           \
    .bench = SHAPES("rows=1,cols=4096" others, "rows=2048,cols=4096" others)
/* clang-format on */

/* For output i of an operand, which is a sigmoid times a factor that reaches `gain`. The form with tanh is legal too,
 * and errs far more below 0. An output gets that bound only if it needs it, so that the usual form is still reported
 * against its own. */
static inline void op_allow_tanh_form(const op_call *call, int operand, size_t i, double gain)
{
    ref_value *y = &call->out[operand][i];
    if (call->got[operand] && fabs(call->got[operand][i].value - y->value) > y->bound)
        y->bound += gain * ref_tanh_form_error(call->arith);
}
