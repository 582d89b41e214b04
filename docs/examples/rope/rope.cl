// A work-item for each pair: neighbours, or with half_split one value from each half of a head.
// The table has each token's cosines and sines.
__kernel void rope(__global const float *x, __global const float2 *table, __global float *y, uint n_heads,
                   uint head_dim, uint half_split)
{
    size_t pair = get_global_id(0), token = get_global_id(1), pairs = head_dim / 2;
    if (pair >= n_heads * pairs)
        return;
    size_t head = token * n_heads + pair / pairs, i = pair % pairs;
    size_t at = head * head_dim + (half_split ? i : 2 * i), other = at + (half_split ? pairs : 1);
    float2 v = (float2)(x[at], x[other]), turn = table[token * pairs + i];
    y[at] = v.x * turn.x - v.y * turn.y;
    y[other] = v.x * turn.y + v.y * turn.x;
}
