// In the order of reference/probe.h.
float apply(uint function, float a, float b, float c)
{
    ushort narrow;
    switch (function) {
    case 0:
        return exp(a);
    case 1:
        return log(a);
    case 2:
        return sin(a);
    case 3:
        return cos(a);
    case 4:
        return a / b;
    case 5:
        return rsqrt(a);
    case 6:
        return a + b;
    case 7:
        return a * b;
    case 8:
        return a * b + c;
    default:
        vstore_half(a, 0, (half *)&narrow);
        return vload_half(0, (half *)&narrow);
    }
}

kernel void probe(global const float *a, global const float *b, global const float *c, global float *y, uint function,
                  uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        y[i] = apply(function, a[i], b[i], c[i]);
}
