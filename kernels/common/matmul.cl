// A workgroup multiplies ROWS rows of weights by TOKENS vectors. A team of LANES work-items shares a row, and each
// decoded run serves every token.
#include "weights.cl"

enum { LANES = 8, ROWS = 8, GROUP = LANES * ROWS };

float sum_of(float16 v)
{
    float4 four = v.lo.lo + v.lo.hi + v.hi.lo + v.hi.hi;
    return four.x + four.y + four.z + four.w;
}

// The row that this work-item's team has in tile `tile`. It may be past the last.
size_t team_row(size_t tile)
{
    return tile * ROWS + get_local_id(0) / LANES;
}

// `row` is the first block of the team's row. Lane t of the team gets the result for token t, of the `n_tokens` that
// remain from x on. `parts` holds TOKENS * GROUP values.
float multiply(uint type, global const uchar *w, size_t row, uint k, global const float *x, size_t x_stride,
               uint n_tokens, local float *parts)
{
    uint lane = get_local_id(0) % LANES, team = get_local_id(0) - lane;
    float16 sums[TOKENS] = {0};
    for (uint i = lane; i < k / RUN; i += LANES) {
        float16 run = run_at(type, w, row, i);
#pragma unroll
        for (uint t = 0; t < TOKENS; t++)
            sums[t] += run * vload16(i, x + min(t, n_tokens - 1) * x_stride);
    }
#pragma unroll
    for (uint t = 0; t < TOKENS; t++)
        parts[t * GROUP + team + lane] = sum_of(sums[t]);
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    if (lane < min(n_tokens, (uint)TOKENS)) {
        for (uint i = 0; i < LANES; i++)
            sum += parts[lane * GROUP + team + i];
        for (uint c = k - k % RUN; c < k; c++)
            sum += single_at(type, w, row + c) * x[lane * x_stride + c];
    }
    return sum;
}
