#include "weights.cl"

kernel void embed(global const uchar *table, global const uint *tokens, global float *y, uint n_tokens, uint dim,
                  uint vocab, uint first, uint type, uint table_offset, uint table_stride, uint tokens_offset,
                  uint y_offset, uint y_stride)
{
    uint runs = (dim + RUN - 1) / RUN, i = get_global_id(0) % runs;
    size_t t = get_global_id(0) / runs;
    if (t >= n_tokens)
        return;
    size_t row = tokens[tokens_offset + t] - first, at = table_offset + row * table_stride;
    if (row >= vocab)
        return;
    y += y_offset + t * y_stride;
    if (i < dim / RUN)
        vstore16(run_at(type, table, at, i), i, y);
    else
        for (uint c = i * RUN; c < dim; c++)
            y[c] = single_at(type, table, at + c);
}
