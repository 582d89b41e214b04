/* Products of split matrices and one token's x, on the body of row_pairs.glsl. row_pairs.inc has the keys for a
 * manifest, which also sets:
 *
 *   UNIT     32 for block formats, by pieces; 8 for f32, f16, bf16 and fp8_f32
 *   INT8     1 to quantise x and use packed dot products, with a UNIT of 32 and any block format but fp8_f32
 *   NORMED   1 if x first goes through an RMS norm
 *
 * Before it includes this file, a kernel declares `pairs`, the constant `row_length`, which is a multiple of 32, and
 * the vec4s `x`, or a macro X_AT(i) that gives them. With NORMED it declares the vec4s `norm`, and `eps`.
 *
 * MATRIX(slot, name, type, rows, columns) is as SPLIT_MATRIX of pieces.glsl, and gives `Held name(row, index)` and
 * `float name_dot(held, index)`. The second index is a unit of x. It may be larger than the first by whole rows, so x
 * can be several rows end to end, whose products add up. */
#pragma once

#ifdef CHOSEN_STEPS /* by dense.inc */
#undef STEPS
#undef SUBGROUPS
#define STEPS CHOSEN_STEPS
#define SUBGROUPS CHOSEN_SUBGROUPS
#endif

#include "pieces.glsl"
#include "staged_x.glsl"

#define Held piece_bits
#include "row_pairs.glsl"

#if UNIT == 32
#define MATRIX(slot, name, type, rows, columns)                                                                        \
    SPLIT_MATRIX(slot, name, type, rows, columns)                                                                      \
    float name##_dot(Held bits, uint index)                                                                            \
    {                                                                                                                  \
        return dot_piece(name##_format, name##_piece(bits, index), index);                                             \
    }
#else
vec4 four_halves(uint type, uvec2 words)
{
    if (type == TYPE_F16)
        return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
    return uintBitsToFloat(uvec4(words << 16, words & 0xFFFF0000u).xzyw);
}

float dot_plain(uint type, Held bits, uint index)
{
    if (type == TYPE_F32)
        return dot_eight(mat2x4(uintBitsToFloat(bits.a), uintBitsToFloat(bits.b)), index);
    if (type == TYPE_FP8_F32)
        return dot_eight(mat2x4(e4m3_levels(bits.a.x), e4m3_levels(bits.a.y)), index) * uintBitsToFloat(bits.a.z);
    return dot_eight(mat2x4(four_halves(type, bits.a.xy), four_halves(type, bits.a.zw)), index);
}

#define MATRIX(slot, name, type, rows, columns)                                                                        \
    INPUT(slot, uint, name##_words);                                                                                   \
    INPUT(slot, uvec2, name##_codes);                                                                                  \
    INPUT(slot, uvec4, name##_vectors);                                                                                \
    Held name(uint row, uint index)                                                                                    \
    {                                                                                                                  \
        uint at = row * ((columns) / 8) + index;                                                                       \
        Held bits = NO_BITS;                                                                                           \
        if (type == TYPE_FP8_F32)                                                                                      \
            bits.a.xyz = uvec3(name##_codes[at], name##_words[(rows) * ((columns) / 4) + at / 16]);                    \
        else                                                                                                           \
            bits.a = name##_vectors[type == TYPE_F32 ? 2 * at : at];                                                   \
        if (type == TYPE_F32)                                                                                          \
            bits.b = name##_vectors[2 * at + 1];                                                                       \
        return bits;                                                                                                   \
    }                                                                                                                  \
    float name##_dot(Held bits, uint index)                                                                            \
    {                                                                                                                  \
        return dot_plain(type, bits, index);                                                                           \
    }
#endif
