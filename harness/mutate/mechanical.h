/* Mutants made by rule: each changes one bound, index, operator or constant, or drops one statement or barrier. */
#pragma once

#include "mutate/mutant.h"

/* An array of mutant, in the order of the sources, for the code that the variants (variant.h) use. */
GPtrArray *mutate_mechanical(const kernel *k, const GArray *variants);

/* Keeps `count` of them. A mutant's chance depends on its name and the seed alone. */
void mutate_sample(GPtrArray *mutants, size_t count, uint64_t seed);
