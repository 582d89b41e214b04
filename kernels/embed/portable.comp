#version 450
#include "portable.glsl"

INPUT(0, uint, w); // the table
INPUT(1, uint, tokens);
OUTPUT(2, float, y);
layout(push_constant) uniform Params
{
    uint n_tokens, dim, vocab, first;
    uint table_offset, table_stride, tokens_offset, y_offset, y_stride;
}
p;

#include "weights.glsl"

void main()
{
    uint t = global_index() / p.dim, c = global_index() % p.dim;
    if (t >= p.n_tokens)
        return;
    uint row = tokens[p.tokens_offset + t] - p.first;
    if (row < p.vocab)
        y[p.y_offset + t * p.y_stride + c] = weight(run_at(p.table_offset + row * p.table_stride, c / RUN), c % RUN);
}
