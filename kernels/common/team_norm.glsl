/* RMS norm of rows x, by a team for each row, plus a residual if ADDS is set. A thread holds its first HELD vectors in
 * registers, so that a model's row is read once, with all loads in flight together. */
#include "overlap.glsl"
#include "team.glsl"
#include "wide.glsl"

layout(push_constant) uniform Params
{
    uint rows, vectors, team_bits;
    float eps;
};
FRESH_INPUT(0, wide, x);
INPUT(1, wide, weight);
FRESH_OUTPUT(2, wide, y);
#ifdef ADDS
FRESH_INPUT(3, wide, residual);
#define residual_at(at) residual[at]
#else
#define residual_at(at) wide(0)
#endif

shared float subgroup_sums[SUBGROUPS];

float row_sum(float own)
{
    float sum = team_add(team_bits, own);
    uint subgroups = (1u << team_bits) / LANES;
    if (subgroups <= 1)
        return sum;
    if (LANE == 0)
        subgroup_sums[gl_SubgroupID] = sum;
    barrier();
    sum = 0;
    for (uint s = LANE; s < subgroups; s += LANES)
        sum += subgroup_sums[(gl_SubgroupID & ~(subgroups - 1)) + s];
    return subgroupAdd(sum);
}

void main()
{
    uint row = team_index(team_bits), first = team_member(team_bits), team = 1u << team_bits;
    /* A spare team still takes part in the sum, and a spare load repeats the last. */
    uint start = min(row, rows - 1) * vectors;
    if (!await_inputs())
        return;
    wide values[HELD], weights[HELD], residuals[HELD];
    FOR_UNROLLED(uint h = 0; h < HELD; h++) {
        uint i = min(first + h * team, vectors - 1);
        values[h] = x[start + i];
        weights[h] = weight[i];
        residuals[h] = residual_at(start + i);
    }
    float squares = 0;
    FOR_UNROLLED(uint h = 0; h < HELD; h++) {
        squares += first + h * team < vectors ? dot(values[h], values[h]) : 0;
    }
    for (uint i = first + HELD * team; i < vectors; i += team)
        squares += dot(x[start + i], x[start + i]);

    float gain = inversesqrt(row_sum(squares) / float(WIDTH * vectors) + eps);
    if (row < rows) {
        FOR_UNROLLED(uint h = 0; h < HELD; h++) {
            if (first + h * team < vectors)
                y[start + first + h * team] = values[h] * gain * weights[h] + residuals[h];
        }
        for (uint i = first + HELD * team; i < vectors; i += team)
            y[start + i] = x[start + i] * gain * weight[i] + residual_at(start + i);
    }
    announce_outputs();
}
