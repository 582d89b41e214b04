/* For products.glsl and one matrix `w` of m rows: a pair is two neighbours. With an odd m, the last is one row twice.
 */
#pragma once

uvec2 rows_of(uint pair)
{
    return uvec2(2 * pair, min(2 * pair + 1, m - 1));
}

void fetch(uint pair, uint index, out Held first, out Held second)
{
    first = w(rows_of(pair).x, index);
    second = w(rows_of(pair).y, index);
}

vec2 multiply_held(uint pair, uint index, Held first, Held second)
{
    return vec2(w_dot(first, index), w_dot(second, index));
}

void main()
{
#ifdef ROUTED
    if (!await_inputs())
        return;
#endif
    multiply_pairs();
}
