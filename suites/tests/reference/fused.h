/* The formulas of the ops that fuse the steps of a dense layer. */
#pragma once

#include "products.h"

formula_run decode_gemv, decode_swiglu, decode_qkv, decode_projections, rope_store, norm_add;
