kernel void quantize_q8(global const float *x, global char *q, global float *d, uint blocks)
{
    size_t b = get_global_id(0);
    if (b >= blocks)
        return;
    float largest = 0;
    for (size_t i = 32 * b; i < 32 * b + 32; i++)
        largest = fmax(largest, fabs(x[i]));
    d[b] = largest / 127;
    for (size_t i = 32 * b; i < 32 * b + 32; i++)
        q[i] = convert_char_rte(x[i] / fmax(largest / 127, 1e-34f));
}
