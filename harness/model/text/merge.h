/* Byte-pair encoding: joins the best pair of neighbours, the leftmost of equals, until no pair can be joined. */
#pragma once

#include "model/text/vocabulary.h"

/* Scratch space, for one word after another. */
typedef struct {
    const tokenizer *t;
    GArray *heap, *symbols;
    uint64_t work; /* the pairs looked up and the heap's levels walked so far: a measure of time that needs no clock */
} merger;

merger merger_for(const tokenizer *t);
void merger_clear(merger *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(merger, merger_clear)

/* Merges `count` ids in place, in time count log count, and returns how many are left. */
size_t merger_run(merger *m, int32_t *ids, uint32_t count);
