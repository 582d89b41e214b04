/* Any mix of f32, f16 and bf16. `types` has two bits for each operand. */
float load(uint type, __global const uchar *data, uint i)
{
    if (type == TYPE_F16)
        return vload_half(i, (__global const half *)data);
    if (type == TYPE_BF16)
        return as_float((uint)((__global const ushort *)data)[i] << 16);
    return ((__global const float *)data)[i];
}

void store(uint type, __global uchar *data, uint i, float value)
{
    if (type == TYPE_F16)
        vstore_half(value, i, (__global half *)data);
    else if (type == TYPE_BF16)
        ((__global ushort *)data)[i] = as_uint(value) >> 16;
    else
        ((__global float *)data)[i] = value;
}

float through_f16(float value)
{
    ushort bits;
    vstore_half(value, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}

#define A(i) load(types & 3, a, i)
#define B(i) load(types >> 2 & 3, b, i)
#define C(i) load(types >> 4 & 3, third, i)
#define PUT(i, value) store(types >> 6, y, i, value)
#define FLOAT(n) (float)(n)
#if F16_SUMS
#define SUM(value) through_f16(value)
#else
#define SUM(value) (value)
#endif

__kernel void run(__global const uchar *a, __global const uchar *b, __global const uchar *third, __global uchar *y,
                  uint rows, uint cols, uint heads, uint kv_heads, uint keys, float real, uint types)
{
    uint row = get_global_id(0);
    if (row >= rows)
        return;
#include "ops.inc"
}
