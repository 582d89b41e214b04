#include "portable.glsl"

INPUT(0, float, z);
INPUT(1, float, weight);
OUTPUT(2, float, mixture);

void main()
{
    uint t = global_index() / p.hidden, r = global_index() % p.hidden, at = p.out_offset + t * p.out_stride + r;
    if (t >= p.n_tokens)
        return;
    float sum = p.accumulate != 0u ? mixture[at] : 0.0;
    for (uint s = 0u; s < p.n_used; s++)
        sum += weight[p.weight_offset + t * p.weight_stride + s] * z[p.z_offset + (t * p.n_used + s) * p.z_stride + r];
    mixture[at] = sum;
}
