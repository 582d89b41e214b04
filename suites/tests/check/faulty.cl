// A correct f32 GEMV, but for the fault that the manifest defines, which strikes only where m is 13.
kernel void gemv(global const float *w, global const float *x, global volatile float *y, uint m, uint k)
{
    size_t row = get_global_id(0);
    if (row >= m)
        return;
    float sum = 0;
    for (uint c = 0; c < k; c++)
        sum += w[row * k + c] * x[c];
#if defined(ENDLESS)
    while (m == 13)
        y[row] = sum;
#elif defined(WILD_WRITE)
    if (m == 13)
        y[(size_t)1 << 44] = sum;
#elif defined(RACE)
    if (m == 13)
        y[0] = sum;
#elif defined(WRONG)
    if (m == 13)
        sum += 1;
#endif
    y[row] = sum;
}
