/* The formulas of the ops that read weights, and of the quantising that feeds some of them. */
#pragma once

#include "formulas.h"

formula_run gemv_q4_0, matmul, moe_gemv, embed;
formula_run quantize_q8, gemv_q4_0_q8, decode_gemv, decode_swiglu, decode_qkv;
