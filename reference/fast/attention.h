/* ref_attention() on SIMD lanes and threads. Every value and bound has the same bits. */
#pragma once

#include "reference/attention.h"

void ref_fast_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                        const ref_value *v, const ref_value *mask, ref_value *out);
