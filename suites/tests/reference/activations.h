/* The formulas of gates, caps and other ops on single values. */
#pragma once

#include "formulas.h"

formula_run gelu, gelu_mul, clamped_swiglu, sigmoid_mul, soft_cap, scaled, moe_bias;

num gelu_of(num x);
