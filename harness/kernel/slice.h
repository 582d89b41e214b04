/* Cuts a launch whose operands are past the device's binding limit. */
#pragma once

#include "kernel/expression.h"

enum { BINDING_GRAIN = 16 }; /* bindings are rounded up to so many bytes */

/* A launch in slices of the op's `split`. One that needs no cut is one slice. */
typedef struct {
    uint64_t count;
    op_shape full, last;               /* the shape of each slice but the last, and of that one */
    uint64_t advance[OP_MAX_OPERANDS]; /* the bytes from one slice to the next; 0 for an operand that is not cut */
} slicing;

/* `spans` gives, by operand, the bytes that the whole shape would bind. */
bool slicing_choose(const expression_scope *scope, const uint64_t *spans, slicing *slices, GError **error);

/* The most slack that leaves the size of a slice as it is with none. */
uint64_t slicing_headroom(const dev_info *device);

static inline const op_shape *slicing_shape(const slicing *slices, uint64_t index)
{
    return index + 1 < slices->count ? &slices->full : &slices->last;
}

/* The part of an operand's span that a slice binds. */
dev_span slicing_span(const slicing *slices, uint64_t index, int operand, dev_span whole);
