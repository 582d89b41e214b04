#version 450
// A correct f32 GEMV, but for the fault that the manifest defines.
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer W
{
    float w[];
};
layout(binding = 1) buffer X
{
    float x[];
};
layout(binding = 2) buffer Y
{
    float y[];
};
layout(push_constant) uniform Params
{
    uint m, k;
};

void main()
{
    uint row = gl_GlobalInvocationID.x, rows = m, cols = k;
#if defined(OVERRUN)
    rows = m + 1;
#elif defined(UNWRITTEN_TAIL)
    rows = m / 8 * 8;
#elif defined(DROPPED_TERM)
    cols = k > 10000 ? k - 1 : k;
#elif defined(ODD_BLOCKS)
    cols = k / 2 * 2;
#endif
    if (row >= rows)
        return;

    float sum = 0;
    for (uint c = 0; c < cols; c++) {
        float value = x[c];
#if defined(HALF_ACTIVATIONS)
        value = uintBitsToFloat(floatBitsToUint(value) + 0x1000u & ~0x1FFFu);
#endif
        sum += w[row * k + c] * value;
    }

#if defined(STALE_READ)
    sum = max(sum, x[k] - 1e30);
#elif defined(CHANGED_INPUT)
    x[0] = 0;
#elif defined(SLIGHTLY_OFF)
    sum *= 1.0001;
#elif defined(ADDS_TO_OUTPUT)
    sum += y[row];
#endif
    y[row] = sum;
}
