#include "portable.glsl"

INPUT(0, uint, w); // the table
INPUT(1, uint, tokens);
OUTPUT(2, float, y);

#include "weights.glsl"

void main()
{
    uint pieces = (p.dim + 15u) / 16u, t = global_index() / pieces, c = global_index() % pieces * 16u;
    if (t >= p.n_tokens)
        return;
    uint row = tokens[p.tokens_offset + t] - p.first;
    if (row >= p.vocab)
        return;
    uint from = p.table_offset + row * p.table_stride, to = p.y_offset + t * p.y_stride, end = min(c + 16u, p.dim);
    for (; c + RUN <= end; c += RUN) {
        Run run = run_at(from, c / RUN);
#pragma unroll
        for (uint j = 0u; j < RUN; j++)
            y[to + c + j] = weight(run, j);
    }
    for (; c < end; c++) // a row of a plain type may end inside a run
        y[to + c] = plain_at(from + c);
}
