/* Q2_K: a vector of scales and minimums, and four of pairs of bits, each for two pieces. The rest is d and dmin. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q2_K) = piece_format(256, 84, WITH_MINIMUM, 2, 1, 1);

uvec4 OF_TYPE(places, TYPE_Q2_K)(uint j)
{
    return uvec4(1 + j / 4 * 2 + j % 2, 0, 0, j / 2);
}

uvec4[2] two_bit_levels(uvec4 pairs, uint j)
{
    pairs >>= j / 2 % 2 * 4;
    return uvec4[2](pairs & 0x03030303u, pairs >> 2 & 0x03030303u);
}

piece OF_TYPE(unpack, TYPE_Q2_K)(piece_bits bits, uint j)
{
    uint factors = bits.c.x >> (j % 2 * 8);
    vec2 d = unpackHalf2x16(bits.rest.x);
    vec2 scales = small_halves(factors & 0x000F000Fu, 0), minimums = small_halves(factors >> 4 & 0x000F000Fu, 0);
    return piece(two_bit_levels(bits.a, j), d.x * scales, vec2(0), d.y * minimums);
}
