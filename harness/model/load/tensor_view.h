/* Tensors made from others, for files that keep several roles in one tensor, or keep one in another form than an op
 * takes. Each lasts as long as the model, and an absent tensor gives an absent one. */
#pragma once

#include "model/load/contents.h"

/* `count` places from `first` on, and again in every `period` places. A period of 0 takes them once. */
typedef struct {
    uint64_t first, count, period;
} view_runs;

/* Nothing is copied until it is read. */
model_tensor view_rows(model_file *model, model_tensor tensor, view_runs runs);

/* Blocks are decoded to f32, since they run along the rows. */
model_tensor view_transposed(model_file *model, model_tensor tensor);

/* These make a copy in f32, and are for small tensors. */
model_tensor view_columns(model_file *model, model_tensor tensor, view_runs runs);
model_tensor view_mapped(model_file *model, model_tensor tensor, float (*function)(float));
