#include "portable.glsl"

INPUT(0, float, a);
INPUT(1, float, b);
INPUT(2, float, c);
OUTPUT(3, float, y);

// In the order of reference/probe.h.
float apply(uint i)
{
    switch (p.function) {
    case 0u:
        return exp(a[i]);
    case 1u:
        return log(a[i]);
    case 2u:
        return sin(a[i]);
    case 3u:
        return cos(a[i]);
    case 4u:
        return a[i] / b[i];
    case 5u:
        return inversesqrt(a[i]);
    case 6u:
        return a[i] + b[i];
    case 7u:
        return a[i] * b[i];
    case 8u:
        return a[i] * b[i] + c[i];
    default:
        // The shift, by a count that is 0 only at run time, keeps a compiler from dropping the round trip.
        return unpackHalf2x16(packHalf2x16(vec2(a[i], 0)) >> (p.function - 9u)).x;
    }
}

void main()
{
    if (global_index() < p.n)
        y[global_index()] = apply(global_index());
}
