#pragma once

#include "reference/bound.h"

/* x (1 + tanh(u)) / 2, where u = sqrt(2 / pi) (x + 0.044715 x^3); also as x sigmoid(2u). */
ref_value ref_gelu(const ref_arith *arith, ref_value x);
