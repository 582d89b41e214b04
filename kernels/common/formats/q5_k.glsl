/* Q5_K: as Q4_K, with two vectors of fifth bits before the nibbles. */
#pragma once

#include "q4_k.glsl"

const piece_format OF_TYPE(format, TYPE_Q5_K) = piece_format(256, 176, WITH_MINIMUM, 2, 3, 0);

uvec4 OF_TYPE(places, TYPE_Q5_K)(uint j)
{
    return uvec4(3 + j, 0, 1 + j % 2, 0);
}

piece OF_TYPE(unpack, TYPE_Q5_K)(piece_bits bits, uint j)
{
    uvec4 levels[2] = nibbles_of(bits.a), fifths = bits.c >> (j / 2 * 2);
    levels[0] |= fifths << 4 & 0x10101010u;
    levels[1] |= fifths << 3 & 0x10101010u;
    return k_piece(levels, bits.b, j);
}
