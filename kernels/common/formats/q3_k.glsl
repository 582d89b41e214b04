/* Q3_K: two vectors of third bits, and four of pairs of bits. The rest is 12 bytes of 6-bit scales, and d. */
#pragma once

#include "q2_k.glsl"

const piece_format OF_TYPE(format, TYPE_Q3_K) = piece_format(256, 110, NO_MINIMUM, 2, 2, 0);

uvec4 OF_TYPE(places, TYPE_Q3_K)(uint j)
{
    return uvec4(2 + j / 4 * 2 + j % 2, j % 2, 0, 0);
}

piece OF_TYPE(unpack, TYPE_Q3_K)(piece_bits bits, uint j)
{
    uvec4 levels[2] = two_bit_levels(bits.a, j), thirds = bits.b >> (j / 2 * 2);
    levels[0] |= thirds << 2 & 0x04040404u;
    levels[1] |= thirds << 1 & 0x04040404u;
    uint low = (j / 2 % 2 == 0 ? bits.rest.x : bits.rest.y) >> (j % 2 * 8 + j / 4 * 4) & 0x000F000Fu;
    uint high = bits.rest.z >> (j % 2 * 8 + j / 2 * 2) & 0x00030003u;
    return piece(levels, unpackHalf2x16(bits.rest.w).x * small_halves(low | high << 4, 32), vec2(4), vec2(0));
}
