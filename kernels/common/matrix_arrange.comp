#version 450
/* Each subgroup rewrites one matrix in the copy of x, as matrix_lanes.glsl says. */
#include "matrix_lanes.glsl"

layout(push_constant) uniform Params
{
    uint token_matrices;
};
OUTPUT(0, uvec4, halves);

void main()
{
    uint at = ((gl_WorkGroupID.y * SUBGROUPS + gl_SubgroupID) * token_matrices + gl_WorkGroupID.x) * SIDE * SIDE_HALVES;
    left_matrix matrix;
    coopMatLoad(matrix, halves, at, SIDE_HALVES, BY_ROWS);
    uvec4 own = to_lane_vector(matrix);
    subgroupBarrier();
    if (IS_BY_LANES(matrix))
        halves[at + LANE] = own;
}
