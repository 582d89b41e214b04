/* Weights of any block format in the layout `split`, a piece at a time. A piece is two runs of 16 weights of a row,
 * chosen so that whole vectors are loaded. Piece `index` counts from 0 to columns / 32.
 *
 * SPLIT_MATRIX(slot, name, type, rows, columns) declares a matrix. `type` is a macro that comes to a type's number.
 * `rows` counts those of the whole operand, all experts' together; it and `columns` may be params. That gives:
 *
 *   piece_bits name(row, index)       loads a piece and waits for nothing, so it can be called long before its use
 *   piece name_piece(bits, index)     unpacks it
 *   name_format                       a constant piece_format
 *
 * piece_runs(format, index) tells which runs of the row those are. Pieces 8 i to 8 i + 7 hold columns 256 i to
 * 256 i + 255 in every format, and pieces 4 i to 4 i + 3 hold columns 128 i to 128 i + 127.
 * piece_weights(format, piece, run, i) gives four weights as floats. formats/piece.glsl has the structs. */
#pragma once

#include "bindings.glsl"
#include "formats/fp8_f32.glsl"
#include "formats/iq4_nl.glsl"
#include "formats/iq4_xs.glsl"
#include "formats/mxfp4.glsl"
#include "formats/q2_k.glsl"
#include "formats/q3_k.glsl"
#include "formats/q4_0.glsl"
#include "formats/q4_1.glsl"
#include "formats/q4_k.glsl"
#include "formats/q5_0.glsl"
#include "formats/q5_1.glsl"
#include "formats/q5_k.glsl"
#include "formats/q6_k.glsl"
#include "formats/q8_0.glsl"
#include "formats/q8_f32.glsl"

/* Weights 4 i to 4 i + 3 of a run, less the zero and before the scale. They are exact. */
vec4 piece_levels(piece_format format, piece p, uint run, uint i)
{
    return format.kind == E4M3_LEVELS ? e4m3_levels(p.levels[run][i]) : signed_bytes(p.levels[run][i], p.zero[run]);
}

vec4 piece_weights(piece_format format, piece p, uint run, uint i)
{
    vec4 scaled = piece_levels(format, p, run, i) * p.scale[run];
    return format.kind == WITH_MINIMUM ? scaled - p.minimum[run] : scaled;
}

/* Moves the rest to the start of its words. Where rows are whole words, the index tells how far, and `skew` needs no
 * register. */
piece_bits align_rest(piece_format format, piece_bits bits, uint index, uint columns)
{
    uint size = format.bytes % 16, blocks = columns / format.values;
    uint skew = blocks * size % 4 == 0 ? index / (format.values / 32) * size % 4 * 8 : bits.skew;
    if (size < 4)
        bits.rest.x >>= skew;
    else if (skew != 0)
        bits.rest = bits.rest >> 16 | uvec4(bits.rest.yzw, 0) << 16;
    return bits;
}

#define SPLIT_MATRIX(slot, name, type, rows, columns)                                                                  \
    layout(binding = slot) readonly buffer name##_as_words                                                             \
    {                                                                                                                  \
        uint name##_words[];                                                                                           \
    };                                                                                                                 \
    layout(binding = slot) readonly buffer name##_as_vectors                                                           \
    {                                                                                                                  \
        uvec4 name##_vectors[];                                                                                        \
    };                                                                                                                 \
    const piece_format name##_format = OF_TYPE(format, type);                                                          \
    piece_bits name(uint row, uint index)                                                                              \
    {                                                                                                                  \
        const piece_format f = name##_format;                                                                          \
        uint blocks = (columns) / f.values, block = row * blocks + index / (f.values / 32);                            \
        uint start = block * (f.bytes / 16), size = f.bytes % 16;                                                      \
        uint rest = blocks * (rows) * (f.bytes / 16 * 4) + block * size / 4;                                           \
        uvec4 at = OF_TYPE(places, type)(index % (f.values / 32));                                                     \
        piece_bits bits = NO_BITS;                                                                                     \
        bits.a = name##_vectors[start + at.x];                                                                         \
        if (f.vectors > 1)                                                                                             \
            bits.b = name##_vectors[start + at.y];                                                                     \
        if (f.vectors > 2)                                                                                             \
            bits.c = name##_vectors[start + at.z];                                                                     \
        FOR_UNROLLED(uint i = 0; i < f.words; i++)                                                                     \
            bits.c[i] = name##_words[4 * start + at.w + i];                                                            \
        FOR_UNROLLED(uint i = 0; i < (f.bytes % 16 + 3) / 4; i++)                                                      \
            bits.rest[i] = name##_words[rest + i];                                                                     \
        bits.skew = block * size % 4 * 8;                                                                              \
        return bits;                                                                                                   \
    }                                                                                                                  \
    piece name##_piece(piece_bits bits, uint index)                                                                    \
    {                                                                                                                  \
        const piece_format f = name##_format;                                                                          \
        return OF_TYPE(unpack, type)(align_rest(f, bits, index, columns), index % (f.values / 32));                    \
    }
