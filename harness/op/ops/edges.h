/* What the ops share for their edges. */
#pragma once

#include "op/ops/notation.h"
#include "reference/search.h"

static inline bool op_is_waived(const op_call *call, op_edge edge)
{
    return op_edges_have(call->waived, edge);
}

static inline ref_ties op_ties(const op_call *call)
{
    return op_is_waived(call, OP_EDGE_TIES) ? REF_TIES_TO_ANY : REF_TIES_TO_LOWER;
}

static inline void op_leave_unjudged(ref_value *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i].bound = INFINITY;
}

static inline bool op_holds_nan(const ref_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i].value))
            return true;
    return false;
}

/* What stale memory may hold. */
static inline double op_draw_stale(rng *r)
{
    const double values[] = {INFINITY, -INFINITY, NAN};
    return values[rng_below(r, G_N_ELEMENTS(values))];
}

/* Puts minus infinity into a row: at its start, at its end, here and there, or everywhere but in one place. The row
 * keeps at least `kept` of its values, in neighbouring places, and the first of those places is returned. */
uint64_t op_plant_minus_infinity(op_data *data, int operand, uint64_t row, uint64_t kept, rng *r);

/* Stores an infinity of either sign or, by setting one random bit of its fraction, a NaN. */
void op_store_special(op_data *data, int operand, size_t index, bool nan, rng *r);
