// A work-item for each pair of neighbours. The table has each token's cosines and sines.
__kernel void rope(__global const float2 *x, __global const float2 *table, __global float2 *y, uint n_heads,
                   uint head_dim)
{
    size_t pair = get_global_id(0), token = get_global_id(1), pairs = head_dim / 2;
    if (pair >= n_heads * pairs)
        return;
    size_t at = token * n_heads * pairs + pair;
    float2 v = x[at], turn = table[token * pairs + pair % pairs];
    y[at] = (float2)(v.x * turn.x - v.y * turn.y, v.x * turn.y + v.y * turn.x);
}
