/* Q5_0: a vector of nibbles. The rest is d and 32 fifth bits. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q5_0) = piece_format(32, 22, NO_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_Q5_0)(uint j)
{
    return uvec4(0);
}

uvec4[2] five_bit_levels(uvec4 nibbles, uint fifths)
{
    uvec4 levels[2] = nibbles_of(nibbles);
    FOR_UNROLLED(uint run = 0; run < 2; run++) {
        uvec4 fours = uvec4(fifths) >> (16 * run + uvec4(0, 4, 8, 12)) & 15;
        levels[run] |= fours * 0x02040810u & 0x10101010u; /* spreads four bits over four bytes */
    }
    return levels;
}

piece OF_TYPE(unpack, TYPE_Q5_0)(piece_bits bits, uint j)
{
    uint fifths = bits.rest.x >> 16 | bits.rest.y << 16;
    return piece(five_bit_levels(bits.a, fifths), unpackHalf2x16(bits.rest.x).xx, vec2(16), vec2(0));
}
