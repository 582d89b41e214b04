/* Parcels of one matrix of the block format TYPE as a file has it, at the first binding: see matrix_parcel.glsl. */
#include "matrix_parcel.glsl"

INPUT(0, uint, w);
#include "weights.glsl"

struct parcel {
    Run runs[2];
};
#define PART_VECTORS 2
#define WEIGHTS(slot, name, type, rows)

#define weights0_run(span, j, part) (2 * ((span)*RUNS + (j)) + (part))

parcel weights0_parcel(uint row, uint index)
{
    uint start = row * (k / TYPE_BLOCK), run = 2 * min(index, k / 32 - 1);
    return parcel(Run[](run_at(start, run), run_at(start, run + 1)));
}

vec4 four_weights(Run run, uint i)
{
    return vec4(weight(run, i), weight(run, i + 1), weight(run, i + 2), weight(run, i + 3));
}

uvec4[2] weights0_part(parcel both, uint index, uint part)
{
    Run run = both.runs[part];
    return uvec4[](to_vector(four_weights(run, 0), four_weights(run, 4)),
                   to_vector(four_weights(run, 8), four_weights(run, 12)));
}
