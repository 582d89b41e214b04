// y = W x, a work-item for each row. A block of W is 18 bytes: an f16 scale, then 32 weights of 4 bits.
__kernel void gemv_q4_0(__global const uchar *w, __global const float *x, __global float *y, uint m, uint k)
{
    uint row = get_global_id(0);
    if (row >= m)
        return;
    float sum = 0;
    for (uint block = 0; block < k / 32; block++) {
        __global const uchar *bytes = w + ((size_t)row * (k / 32) + block) * 18;
        float d = vload_half(0, (__global const half *)bytes);
        for (uint j = 0; j < 16; j++) {
            sum += d * ((bytes[2 + j] & 15) - 8) * x[block * 32 + j];
            sum += d * ((bytes[2 + j] >> 4) - 8) * x[block * 32 + j + 16];
        }
    }
    y[row] = sum;
}
