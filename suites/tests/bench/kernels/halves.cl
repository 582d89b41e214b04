kernel void negate(global const half *x, global half *y, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        vstore_half(-GAIN * vload_half(i, x), i, y);
}
