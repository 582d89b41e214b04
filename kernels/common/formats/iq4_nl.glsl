/* IQ4_NL: a vector of nibbles, which index a table of levels. The rest is d. */
#pragma once

#include "piece.glsl"

const piece_format OF_TYPE(format, TYPE_IQ4_NL) = piece_format(32, 18, NO_MINIMUM, 1, 1, 0);

uvec4 OF_TYPE(places, TYPE_IQ4_NL)(uint j)
{
    return uvec4(0);
}

/* For each nibble, entry b0 + 2 b1 of a table of four nibbles. b0 and b1 have a bit at the foot of each. */
uvec4 look_up_four(uvec4 table, uvec4 b0, uvec4 b1)
{
    return table.x * 0x11111111u + b0 * (table.y - table.x) + b1 * (table.z - table.x) +
           (b0 & b1) * (table.w - table.z - table.y + table.x);
}

/* GLSL cannot permute bytes by an index. But the level of code c is 16 c - 128, less 12 from c = 8 on, plus a number
 * that fits a nibble, and those can be looked up eight at a time. */
uvec4[2] iq4_levels(uvec4 codes)
{
    uvec4 b0 = codes & 0x11111111u, b1 = codes >> 1 & 0x11111111u;
    uvec4 b2 = (codes >> 2 & 0x11111111u) * 15, b3 = (codes >> 3 & 0x11111111u) * 15;
    uvec4 low = look_up_four(uvec4(1, 8, 13, 15), b0, b1) & ~b2 | look_up_four(uvec4(15, 13, 10, 6), b0, b1) & b2;
    uvec4 high = look_up_four(uvec4(13, 9, 5, 2), b0, b1) & ~b2 | look_up_four(uvec4(1, 1, 5, 13), b0, b1) & b2;
    uvec4 added[2] = nibbles_of(low & ~b3 | high & b3), taken[2] = nibbles_of(b3 & 0xCCCCCCCCu);
    return uvec4[2]((codes << 4 & 0xF0F0F0F0u) + added[0] - taken[0] ^ 0x80808080u,
                    (codes & 0xF0F0F0F0u) + added[1] - taken[1] ^ 0x80808080u);
}

piece OF_TYPE(unpack, TYPE_IQ4_NL)(piece_bits bits, uint j)
{
    return piece(iq4_levels(bits.a), unpackHalf2x16(bits.rest.x).xx, vec2(0), vec2(0));
}
