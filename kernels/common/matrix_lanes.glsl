/* With BY_LANES = 1, each matrix in the copy of x is stored as a subgroup holds it: a vector for each lane. That is one
 * wide load, where coopMatLoad() makes four narrow ones. Which values a lane holds need not be known, since the device
 * itself arranges them. A device that gives a lane another number of values keeps them by rows. */
#pragma once

#include "matrices.glsl"

#if BY_LANES
#define IS_BY_LANES(matrix) (matrix.length() == 8)
#else
#define IS_BY_LANES(matrix) false
#endif

/* Any order of a vector's words is right. This is the order of the registers that NVIDIA's matrix units read, so there
 * a loaded vector is used where it lies. */
#define IN_REGISTER_ORDER(words) words.xzyw

uvec4 to_lane_vector(left_matrix matrix)
{
    uvec4 words;
    FOR_UNROLLED(uint i = 0; i < 4; i++)
        words[i] = packFloat2x16(f16vec2(matrix[2 * i], matrix[2 * i + 1]));
    return IN_REGISTER_ORDER(words);
}

left_matrix from_lane_vector(uvec4 words)
{
    left_matrix matrix;
    FOR_UNROLLED(uint i = 0; i < 4; i++) {
        f16vec2 pair = unpackFloat2x16(IN_REGISTER_ORDER(words)[i]);
        matrix[2 * i] = pair.x;
        matrix[2 * i + 1] = pair.y;
    }
    return matrix;
}
