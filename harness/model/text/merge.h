/* Byte-pair encoding: joins the best pair of neighbours, the leftmost of equals, until no pair can be joined. */
#pragma once

#include "model/text/vocabulary.h"

typedef struct merger merger;

/* Scratch space, for one word after another. */
merger *merger_new(const tokenizer *t);
void merger_free(merger *m);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(merger, merger_free)

/* Merges `count` ids in place, in time count log count, and returns how many are left. */
size_t merger_run(merger *m, int32_t *ids, uint32_t count);

/* The pairs looked up and the heap's levels walked so far: a measure of time that needs no clock. */
uint64_t merger_work(const merger *m);
