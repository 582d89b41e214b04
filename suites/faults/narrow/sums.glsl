// Sums in f16 or bf16, on any device. TOWARD_ZERO truncates, and flushes subnormals, as some GPUs do.
// It follows values.glsl.
#include "reduce.glsl"

#include "narrow.glsl"

#ifndef SUM_TYPE
#define SUM_TYPE TYPE_F16
#endif

float rounded(float a)
{
#ifdef TOWARD_ZERO
    a = uintBitsToFloat(floatBitsToUint(a) & (SUM_TYPE == TYPE_F16 ? 0xFFFFE000u : 0xFFFF0000u));
    a = SUM_TYPE == TYPE_F16 && abs(a) < 1.0 / 16384.0 ? 0.0 : a;
#endif
    return value_of(SUM_TYPE, bits_of(SUM_TYPE, a));
}

REDUCTION(group_sum, float, rounded(a + b))
