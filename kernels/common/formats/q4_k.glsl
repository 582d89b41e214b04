/* Q4_K: a vector of scales, and eight of nibbles. A piece is half of each of two groups of 32. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_Q4_K) = piece_format(256, 144, WITH_MINIMUM, 2, 2, 0);

uvec4 OF_TYPE(places, TYPE_Q4_K)(uint j)
{
    return uvec4(1 + j, 0, 0, 0);
}

/* `head` is d, dmin, and a 6-bit scale and minimum for each group. */
piece k_piece(uvec4 levels[2], uvec4 head, uint j)
{
    uvec3 two = head.yzw >> (j / 2 % 2 * 16) & 0xFFFFu;
    uint early = two.x | two.y << 16, late = two.z & 0x0F0Fu | two.z << 12 & 0x0F0F0000u;
    vec4 factors = signed_bytes(j < 4 ? early & 0x3F3F3F3Fu : late | early >> 2 & 0x30303030u, 0);
    vec2 d = unpackHalf2x16(head.x);
    return piece(levels, d.x * factors.xy, vec2(0), d.y * factors.zw);
}

piece OF_TYPE(unpack, TYPE_Q4_K)(piece_bits bits, uint j)
{
    return k_piece(nibbles_of(bits.a), bits.b, j);
}
