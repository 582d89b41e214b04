/* What a composition knows of some ops, beyond what their definitions say. It keeps bounds tight, and gates open. An op
 * without traits composes soundly all the same. */
#pragma once

#include "op/op.h"

typedef struct {
    const char *op;
    bool elementwise; /* an output value follows from the input values at its place */
    /* With its other inputs drawn as `neutral`, it gives its first input again, but for signs and a factor for each
     * row. So a later step's recipe may draw that input. It is `exact` if that factor is 1. */
    bool transparent, exact;
    op_draw neutral;
    bool keeps_sums; /* its result is still a sum of products, with its S, if an input is one */
    bool quantises;  /* it rounds to int8 */
    /* Optional: the relative error that all values in a row of its result have in common. */
    double (*row_error)(const op_call *call, size_t row);
    /* Optional: a positive factor on a row of this input multiplies the rows of this output that come of it, and
     * changes no other. Each input row has as many of them, in order. */
    const char *scaling_input, *scaled_output;
} compose_traits;

/* Never NULL. */
const compose_traits *compose_traits_of(const op_def *op);
