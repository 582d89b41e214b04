/* Q6_K: eight vectors of nibbles, four of high pairs of bits, and one of scales. The rest is d. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q6_K) = piece_format(256, 210, NO_MINIMUM, 4, 2, 2);

uvec4 OF_TYPE(places, TYPE_Q6_K)(uint j)
{
    return uvec4(j, 8 + j / 4 * 2 + j % 2, 0, 48 + j / 4 * 2);
}

piece OF_TYPE(unpack, TYPE_Q6_K)(piece_bits bits, uint j)
{
    uvec4 levels[2] = nibbles_of(bits.a), pairs = bits.b >> (j & 2);
    levels[0] |= pairs << 4 & 0x30303030u;
    levels[1] |= pairs & 0x30303030u;
    vec2 factors = vec2(ivec2(bits.c.xy << (24 - j % 4 * 8)) >> 24);
    return piece(levels, unpackHalf2x16(bits.rest.x).x * factors, vec2(32), vec2(0));
}
