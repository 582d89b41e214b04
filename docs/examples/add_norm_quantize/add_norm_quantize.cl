// A work-item for each row. The normed values are never stored.
__kernel void add_norm_quantize(__global const float *x, __global const float *residual, __global const float *weight,
                                __global float *h, __global char *q, __global float *d, uint rows, uint cols, float eps)
{
    size_t first = get_global_id(0) * cols;
    if (get_global_id(0) >= rows)
        return;
    float squares = 0;
    for (size_t i = first; i < first + cols; i++) {
        h[i] = x[i] + residual[i];
        squares += h[i] * h[i];
    }
    float gain = rsqrt(squares / cols + eps);
    for (uint block = 0; block < cols; block += 32) {
        float normed[32], largest = 0;
        for (uint i = 0; i < 32; i++) {
            normed[i] = h[first + block + i] * gain * weight[block + i];
            largest = fmax(largest, fabs(normed[i]));
        }
        float scale = largest / 127;
        d[(first + block) / 32] = scale;
        for (uint i = 0; i < 32; i++)
            q[first + block + i] = scale > 0 ? (char)rint(normed[i] / scale) : 0;
    }
}
