// An online softmax, which divides at the end. The lanes share the scores of GROUP keys, and then own the outputs.
#include "portable.glsl"

INPUT(0, float, q);
INPUT(1, float, k);
INPUT(2, float, v);
OUTPUT(3, float, result);

#include "values.glsl"

#include "sums.glsl"

shared float scores[GROUP];

void main()
{
    uint pieces = (p.head_dim + GROUP - 1u) / GROUP, query = group_index() / pieces, token = query / p.n_heads;
    if (is_spare(token >= p.n_tokens))
        return;
    uint d = min(group_index() % pieces * GROUP + lane(), p.head_dim - 1u), seen = p.n_kv - p.n_tokens + token + 1u;
    uint head = query % p.n_heads / (p.n_heads / p.n_kv_heads) * p.head_dim, width = p.n_kv_heads * p.head_dim;
    float top = LOWEST, total = 0.0, sum = 0.0;
    for (uint start = 0u; start < seen; start += GROUP) {
        float score = 0.0;
        for (uint i = 0u; i < p.head_dim && start + lane() < seen; i++)
            score += q[query * p.head_dim + i] * k[(start + lane()) * width + head + i];
        barrier();
        scores[lane()] = score * p.scale;
        barrier();
        for (uint j = start; j < min(start + GROUP, seen); j++) {
            float higher = max(top, scores[j - start]);
            float kept = exp(max(top - higher, -200.0)), share = exp(scores[j - start] - higher);
            total = rounded(total * kept + share);
            sum = rounded(sum * kept + share * v[j * width + head + d]);
            top = higher;
        }
    }
    if (group_index() % pieces * GROUP + lane() < p.head_dim)
        result[query * p.head_dim + d] = sum / total;
}
