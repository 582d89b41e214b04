/* MXFP4: a vector of E2M1 floats. The rest is the exponent of the scale. A level is twice the float, plus 15. */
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
    uvec4 low_plus = ~bits.a >> 3 & 0x01010101u, high_plus = ~bits.a >> 7 & 0x01010101u;
    uvec4 turned = ~(sizes ^ (low_plus * 0x0F + high_plus * 0xF0)); /* 15 - size where the sign is minus */
    uvec4 levels[2] = {(turned & 0x0F0F0F0Fu) + low_plus * 15, (turned >> 4 & 0x0F0F0F0Fu) + high_plus * 15};
    uint exponent = bits.rest.x & 255;
    float halved = uintBitsToFloat(max(exponent, 1) - 1 << 23); /* 0 if it is subnormal */
    return piece(levels, vec2(halved), vec2(15), vec2(0));
}
