// A workgroup multiplies ROWS rows of the weights w by TOKENS vectors of x, at most 4. A team of LANES invocations
// shares four rows, so that each value loaded from x serves four weights, and each decoded weight every token.
// Needs p.m, p.k and p.w_stride, and the workgroup of matmul_tile.glsl.
#include "four.glsl"
#include "weights.glsl"

#include "matmul_step.glsl"

shared vec4 parts[TOKENS][GROUP];

// `w_at` is the matrix's first block, and x_at[t] the first value of token t. Rows past the last repeat it.
void multiply(uint w_at, uint first_row, uvec4 x_at)
{
    uvec4 rows = w_at + four_from(first_row + lane() / LANES * 4u, p.m) * p.w_stride;
    Columns sums[TOKENS];
    for (uint t = 0u; t < TOKENS; t++)
        sums[t] = Columns(0);
    for (uint i = lane() % LANES; i < p.k / RUN; i += LANES) {
        Run a = run_at(rows.x, i), b = run_at(rows.y, i), c = run_at(rows.z, i), d = run_at(rows.w, i);
#pragma unroll
        for (uint j = 0u; j < RUN; j += STEP_COLUMNS) {
            Columns column = columns_of(a, b, c, d, j);
#pragma unroll
            for (uint t = 0u; t < TOKENS; t++)
                sums[t] += column * factors_at(x_at[t] + i * RUN + j);
        }
    }
    for (uint t = 0u; t < TOKENS; t++)
        parts[t][lane()] = row_sums(sums[t], rows, x_at[t]);
    barrier();
}

// After multiply(): the result for token t and row r of the workgroup's.
float product(uint t, uint r)
{
    float sum = 0.0;
    for (uint i = 0u; i < LANES; i++)
        sum += parts[t][r / 4u * LANES + i][r % 4u];
    return sum;
}
