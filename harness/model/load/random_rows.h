/* Seeded random tensors of any type of weights. Each row is made when it is read, the same on every machine. */
#pragma once

#include "model/load/contents.h"

/* Values are finite, and about uniform within `reach` of `centre`. Only f32 may have a centre other than 0. */
typedef struct {
    uint64_t seed;
    float centre, reach;
} random_values;

/* Sets `make_row` and `maker` of a tensor whose type is set. Returns the maker, for g_free() after the tensor's end. */
void *random_rows_attach(model_tensor *tensor, random_values values);
