#include "reduce.cl"

REDUCTION(group_sum, float, a + b)

kernel void gemv_q4_0_q8(global const uchar *w, global const char *q, global const float *d, global float *y,
                         uint blocks)
{
    local float parts[GROUP];
    size_t row = get_group_id(0);
    float sum = 0;
    for (uint b = get_local_id(0); b < blocks; b += GROUP) {
        global const uchar *block = w + (row * blocks + b) * 18;
        int dot = 0;
        for (uint j = 0; j < 16; j++)
            dot += ((block[2 + j] & 15) - 8) * q[32 * b + j] + ((block[2 + j] >> 4) - 8) * q[32 * b + 16 + j];
        sum += dot * vload_half(0, (global const half *)block) * d[b];
    }
    sum = group_sum(sum, parts);
    if (get_local_id(0) == 0)
        y[row] = sum;
}
