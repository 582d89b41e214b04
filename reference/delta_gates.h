/* The gates of the delta rule. */
#pragma once

#include "reference/bound.h"

/* log(1 + exp(x)). Also as x itself above 20, or as max(x, 0) + log(1 + exp(-|x|)). */
ref_value ref_softplus(const ref_arith *arith, ref_value x);

/* rate * softplus(a + bias), the logarithm of the share of the state that stays. */
ref_value ref_delta_decay(const ref_arith *arith, ref_value a, ref_value bias, ref_value rate);
