/* IQ4_XS: eight vectors like IQ4_NL's. The rest is d and a 6-bit scale for each, high bits first. */
#pragma once

#include "iq4_nl.glsl"

const piece_format OF_TYPE(format, TYPE_IQ4_XS) = piece_format(256, 136, NO_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_IQ4_XS)(uint j)
{
    return uvec4(j, 0, 0, 0);
}

piece OF_TYPE(unpack, TYPE_IQ4_XS)(piece_bits bits, uint j)
{
    uint factor = bits.rest.y >> (4 * j) & 15 | bits.rest.x >> (12 + 2 * j) & 48;
    return piece(iq4_levels(bits.a), unpackHalf2x16(bits.rest.x).x * small_halves(factor, 32).xx, vec2(0), vec2(0));
}
