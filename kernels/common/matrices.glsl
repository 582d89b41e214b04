/* Square cooperative matrices of SIDE, and the padded tiles of shared memory that they load from. A manifest sets
 * SIDE=matrix_size. */
#pragma once

#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "subgroups.glsl"

#define left_matrix coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>
#define right_matrix coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define sum_matrix coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

/* Tiles are arrays of 16-byte vectors. A matrix's row takes so many as f16s, and so many as floats. */
#define SIDE_HALVES (SIDE / 8)
#define SIDE_FLOATS (SIDE / 4)

/* A loop of a fixed length. Unrolled, it keeps matrices in registers, but a software driver would compile for long. */
#ifdef ASSAY_SOFTWARE
#define FOR_FIXED(control) [[dont_unroll]] for (control)
#else
#define FOR_FIXED(control) FOR_UNROLLED(control)
#endif

uvec4 to_halves(vec4 a, vec4 b)
{
    return uvec4(packFloat2x16(f16vec2(a.xy)), packFloat2x16(f16vec2(a.zw)), packFloat2x16(f16vec2(b.xy)),
                 packFloat2x16(f16vec2(b.zw)));
}
