// As attention.comp, but that the mask alone says what a token sees, and that the scores are narrow too.
#include "portable.glsl"

INPUT(0, float, q);
INPUT(1, uint, k);
INPUT(2, uint, v);
OUTPUT(3, float, result);
INPUT(4, float, mask);

#include "alibi.glsl"
#include "values.glsl"

#include "sums.glsl"

shared float scores[GROUP];

// LOWEST for a hidden key.
float score(uint query, uint key, uint key_at)
{
    float added = mask[query / p.n_heads * p.n_kv + key], sum = 0.0;
    if (floatBitsToUint(added) == MINUS_INFINITY)
        return LOWEST;
    for (uint i = 0u; i < p.head_dim; i++)
        sum = rounded(sum + rounded(q[query * p.head_dim + i]) * LOAD(TYPE_F16, k, key_at + i));
    float slope = rounded(alibi_slope(p.max_bias, query % p.n_heads, p.n_heads));
    return rounded(rounded(sum * p.scale) + rounded(slope * added));
}

void main()
{
    uint pieces = (p.head_dim + GROUP - 1u) / GROUP, query = group_index() / pieces;
    if (is_spare(query / p.n_heads >= p.n_tokens))
        return;
    uint d = min(group_index() % pieces * GROUP + lane(), p.head_dim - 1u);
    uint head = query % p.n_heads / (p.n_heads / p.n_kv_heads) * p.head_dim, width = p.n_kv_heads * p.head_dim;
    float top = LOWEST, total = 0.0, sum = 0.0;
    for (uint start = 0u; start < p.n_kv; start += GROUP) {
        barrier();
        if (start + lane() < p.n_kv)
            scores[lane()] = score(query, start + lane(), (start + lane()) * width + head);
        barrier();
        for (uint j = start; j < min(start + GROUP, p.n_kv); j++) {
            if (scores[j - start] == LOWEST)
                continue;
            float higher = max(top, scores[j - start]);
            float kept = exp(max(top - higher, -200.0)), share = rounded(exp(scores[j - start] - higher));
            total = total * kept + share;
            sum = rounded(sum * kept + share * LOAD(TYPE_F16, v, j * width + head + d));
            top = higher;
        }
    }
    if (group_index() % pieces * GROUP + lane() < p.head_dim)
        result[query * p.head_dim + d] = total == 0.0 ? 0.0 : sum / total;
}
