/* Q4_0: a vector of nibbles. The rest is d. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q4_0) = piece_format(32, 18, NO_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_Q4_0)(uint j)
{
    return uvec4(0);
}

piece OF_TYPE(unpack, TYPE_Q4_0)(piece_bits bits, uint j)
{
    return piece(nibbles_of(bits.a), unpackHalf2x16(bits.rest.x).xx, vec2(8), vec2(0));
}
