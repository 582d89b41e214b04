/* MXFP4: a vector of E2M1 floats. The rest is the exponent of the scale. A level is twice the float, plus 16. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_MXFP4) = piece_format(32, 17, NO_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_MXFP4)(uint j)
{
    return uvec4(0);
}

/* The codes 0 to 7 stand for 0, 1, 2, 3, 4, 6, 8 and 12: from 4 on the two low bits count twice, and 7 gains 2 more. */
piece OF_TYPE(unpack, TYPE_MXFP4)(piece_bits bits, uint j)
{
    uvec4 again = bits.a & (bits.a >> 2 & 0x11111111u) * 3;
    uvec4 sizes = (bits.a & 0x77777777u) + again + (again & again << 1);
    uvec4 negative = (bits.a >> 3 & 0x11111111u) * 15;
    uvec4 added[2] = nibbles_of(sizes & ~negative), taken[2] = nibbles_of(sizes & negative);
    uint exponent = bits.rest.x & 255;
    float halved = uintBitsToFloat(exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23);
    return piece(uvec4[2](0x10101010u + added[0] - taken[0], 0x10101010u + added[1] - taken[1]), vec2(halved), vec2(16),
                 vec2(0));
}
