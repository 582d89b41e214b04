// ceiling.comp for OpenCL.
#define TIMES4(x) x x x x

// Without the instruction, OpenCL's fma() is a slow library call.
#pragma OPENCL FP_CONTRACT ON

kernel void ceiling(global const uint4 *data, global uint *found, uint wanted, float one)
{
    uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0), lane = get_local_id(0), result = 0;
#if defined(LOADS)
    global const uint4 *mine = data + (size_t)group * LOCAL * LOADS + lane * (APART == 1 ? LOADS : 1);
    uint4 sum = 0;
#pragma unroll
    for (uint i = 0; i < LOADS; i++)
        sum += mine[i * APART];
    result = sum.x + sum.y + sum.z + sum.w;
#elif defined(ROUNDS)
    // A CPU's driver takes each vector as it is written, and needs several wide ones in flight.
    float16 a = (float)lane + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    float16 b = a * one, c = b * one, d = c * one;
    for (int i = 0; i < ROUNDS / 2; i++) {
        TIMES4(a = a * one + one; b = b * one + one; c = c * one + one; d = d * one + one;)
    }
    // Each of the four has made a quarter of ceiling.comp's steps.
    float16 all = a + b + c + d - 3 * ((float)lane + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    float4 sum = all.lo.lo + all.lo.hi + all.hi.lo + all.hi.hi;
    result = (uint)(sum.x + sum.y + sum.z + sum.w);
#endif
    if (result == wanted)
        *found = data[0].x | 1;
}
