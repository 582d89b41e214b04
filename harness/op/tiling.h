/* Operands that repeat. Where an op falls into independent slices, a large case can repeat one period of them, and the
 * oracle computes only that. A period is prime, and each repeat starts at another of its slices, so that an index that
 * is off lands on other values, and a kernel gains nothing by knowing the period. */
#pragma once

#include "op/case.h"

/* False where a slice's results depend on its number: ALiBi's slope does, and so does the row of a mask that several
 * heads share. Such a shape is neither tiled nor launched in slices. */
bool op_slices_are_alike(const op_shape *shape);

/* The longest period whose op_shape_work() is at most `most_work`, or else the shortest. Sets *part to its shape.
 * Returns 0 if the op has no such slices, or the shape too few. */
size_t op_choose_period(const op_shape *shape, double most_work, op_shape *part);

/* The period of a case, or 0 if its operands do not repeat. Case IDs depend on it. */
size_t op_tiled_period(const op_case *c, op_shape *part);

/* How many repeats a shape has. The last may be cut short. */
uint64_t op_count_repeats(const op_shape *shape, size_t period);

/* Dense rows. */
typedef struct {
    void *bytes;
    uint64_t rows, row_bytes;
} op_block;

static inline op_block op_block_of(void *bytes, const op_extent *extent)
{
    return (op_block){.bytes = bytes, .rows = extent->rows, .row_bytes = extent->row_bytes};
}

/* Fills `whole` by repeating `part`, along whichever axis that is shorter on. */
void op_tile(size_t period, op_block whole, op_block part);

/* Copies one repeat back to its places in `part`. What a short repeat lacks stays as it was. */
void op_untile(size_t period, uint64_t repeat, op_block whole, op_block part);
