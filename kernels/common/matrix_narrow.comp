#version 450
/* Writes x, perhaps after an RMS norm, as the f16 copy that a product reads. Its rows and slots are padded with zeros.
 * A workgroup takes SIDE tokens, and of their columns a matrix for each subgroup. */
#undef SUBGROUPS
#define SUBGROUPS OWN_SUBGROUPS
#include "matrix_lanes.glsl"

layout(push_constant) uniform Params
{
    uint vectors, n_tokens, slots;
};
INPUT(0, vec4, x);
OUTPUT(1, uvec4, halves);

#include "matrix_x.glsl"

#ifdef NORMED
INPUT(2, vec4, norm);
INPUT(3, float, gains);
#define VALUES(token, i) (x[2 * (token)*vectors + (i)] * gains[token] * norm[i])
#else
#define VALUES(token, i) x[2 * (token)*vectors + (i)]
#endif

const uint WIDTH = SUBGROUPS * SIDE_HALVES, PITCH = WIDTH + 1;
shared uvec4 staged[SIDE * PITCH];

void main()
{
    uint first_token = gl_WorkGroupID.y * SIDE, first_vector = gl_WorkGroupID.x * WIDTH;
    for (uint n = THREAD; n < SIDE * WIDTH; n += THREADS) {
        uint token = first_token + n / WIDTH, i = first_vector + n % WIDTH;
        staged[n / WIDTH * PITCH + n % WIDTH] =
            token < n_tokens && i < vectors ? to_vector(VALUES(token, 2 * i), VALUES(token, 2 * i + 1)) : uvec4(0);
    }
    barrier();

    uint own = gl_SubgroupID * SIDE_HALVES, at = halves_at(first_token, first_vector + own);
    left_matrix matrix;
    coopMatLoad(matrix, staged, own, PITCH, BY_ROWS);
    if (IS_BY_LANES(matrix))
        halves[at + LANE] = to_lane_vector(matrix);
    else
        coopMatStore(matrix, halves, at, SIDE_HALVES, BY_ROWS);
}
