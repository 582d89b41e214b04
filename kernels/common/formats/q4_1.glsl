/* Q4_1: a vector of nibbles. The rest is d and m. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q4_1) = piece_format(32, 20, WITH_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_Q4_1)(uint j)
{
    return uvec4(0);
}

piece OF_TYPE(unpack, TYPE_Q4_1)(piece_bits bits, uint j)
{
    vec2 d = unpackHalf2x16(bits.rest.x);
    return piece(nibbles_of(bits.a), d.xx, vec2(0), -d.yy);
}
