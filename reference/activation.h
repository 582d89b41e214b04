/* Gates and caps of single values. */
#pragma once

#include "reference/bound.h"

/* The nearest value from `low` to `high`, which may be infinite. */
ref_value ref_clamp(ref_value x, double low, double high);

/* The built-in function, (e^x - e^-x) / (e^x + e^-x), or 2 sigmoid(2x) - 1. All of these may cancel near 0, so the
 * error is absolute there. An exponential that overflows is no excuse for NaN. */
ref_value ref_tanh(const ref_arith *arith, ref_value x);

/* cap * tanh(x / cap). */
ref_value ref_soft_cap(const ref_arith *arith, double cap, ref_value x);

/* g * sigmoid(alpha g) * (u + 1), of values that are already clamped; also as s * u + s, where s = g * sigmoid(alpha
 * g).
 */
ref_value ref_shifted_swiglu(const ref_arith *arith, double alpha, ref_value g, ref_value u);
