#include "portable.glsl"

INPUT(0, uint, w);
INPUT(1, uint, ids);
INPUT(2, ivec4, q);
INPUT(3, float, d);
OUTPUT(4, float, y);

#include "product_q8.glsl"

void main()
{
    uint slot = group_index() / p.m, token = slot / p.n_used;
    if (is_spare(token >= p.n_tokens))
        return;
    uint expert = ids[slot] - p.first;
    if (expert >= p.n_experts) // the same for the whole workgroup
        return;
    float sum = product_q8(expert * p.m + group_index() % p.m, p.x_each != 0u ? slot : token);
    if (lane() == 0u)
        y[group_index()] = sum;
}
