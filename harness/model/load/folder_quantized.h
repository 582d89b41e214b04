/* The quantised matrices of a folder, whose values and scales are tensors of their own: FP8 and MXFP4. */
#pragma once

#include "model/load/source.h"

/* Puts one tensor of blocks in the place of each such pair, as config.json's quantization_config says. */
void folder_join_quantized(model_source *s);
