/* Q5_1: a vector of nibbles. The rest is d, m and 32 fifth bits. */
#pragma once

#include "q5_0.glsl"

const piece_format OF_TYPE(format, TYPE_Q5_1) = piece_format(32, 24, WITH_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_Q5_1)(uint j)
{
    return uvec4(0);
}

piece OF_TYPE(unpack, TYPE_Q5_1)(piece_bits bits, uint j)
{
    vec2 d = unpackHalf2x16(bits.rest.x);
    return piece(five_bit_levels(bits.a, bits.rest.y), d.xx, vec2(0), -d.yy);
}
