/* FP8_F32: eight vectors of E4M3 floats. The rest is an f32 scale. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_FP8_F32) = piece_format(128, 132, E4M3_LEVELS, 1, 2, 0);

uvec4 OF_TYPE(places, TYPE_FP8_F32)(uint j)
{
    return uvec4(2 * j, 2 * j + 1, 0, 0);
}

/* With one more bit of exponent, a code is an f16 of a 256th of its value. That bit is set only for NaN. */
vec4 e4m3_levels(uint codes)
{
    uvec2 pairs = uvec2(codes << 8, codes), sizes = pairs & 0x7F007F00u;
    uvec2 halves = pairs & 0x80008000u | (sizes | sizes + 0x01000100u & 0x80008000u) >> 1;
    return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)).xzyw * 256;
}

piece OF_TYPE(unpack, TYPE_FP8_F32)(piece_bits bits, uint j)
{
    return piece(uvec4[2](bits.a, bits.b), uintBitsToFloat(bits.rest.xx), vec2(0), vec2(0));
}
