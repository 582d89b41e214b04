#include "portable.glsl"

INPUT(0, uint, w);
INPUT(1, float, x);
OUTPUT(2, float, y);

#include "weights.glsl"

#include "sums.glsl"

void main()
{
    uint row = group_index() % p.m, token = group_index() / p.m;
    if (is_spare(token >= p.tokens))
        return;
    float sum = 0.0;
    for (uint i = lane(); i < p.k / RUN; i += GROUP) {
        Run run = run_at(row * p.blocks, i);
        for (uint j = 0u; j < RUN; j++) {
            uint c = i * RUN + j;
            sum = rounded(sum + rounded(weight(run, j) * x[token * p.k + c]));
        }
    }
    sum = group_sum(sum);
    if (lane() == 0u)
        y[token * p.m + row] = sum;
}
