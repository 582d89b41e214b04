/* Q8_F32: two vectors of signed bytes. The rest is an f32 scale. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q8_F32) = piece_format(32, 36, NO_MINIMUM, 1, 2, 0);

uvec4 OF_TYPE(places, TYPE_Q8_F32)(uint j)
{
    return uvec4(0, 1, 0, 0);
}

piece OF_TYPE(unpack, TYPE_Q8_F32)(piece_bits bits, uint j)
{
    return piece(uvec4[2](bits.a, bits.b), uintBitsToFloat(bits.rest.xx), vec2(0), vec2(0));
}
