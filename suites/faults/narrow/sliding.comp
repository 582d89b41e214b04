// An invocation for each output. Its online softmax starts from the sink.
#include "portable.glsl"

INPUT(0, float, q);
INPUT(1, float, k);
INPUT(2, float, v);
OUTPUT(3, float, result);
INPUT(4, float, sinks);

#include "sigmoid.glsl"
#include "values.glsl"

#include "sums.glsl"

float score(uint query, uint key_head)
{
    float sum = 0.0;
    for (uint i = 0u; i < p.head_dim; i++)
        sum += q[query * p.head_dim + i] * k[key_head * p.head_dim + i];
    sum = rounded(sum * p.scale);
    return p.soft_cap == 0.0 ? sum : rounded(p.soft_cap * rounded(2.0 * sigmoid(2.0 * sum / p.soft_cap) - 1.0));
}

void main()
{
    uint query = global_index() / p.v_head_dim, head = query % p.n_heads, token = query / p.n_heads;
    if (token >= p.n_tokens)
        return;
    uint end = p.n_kv - p.n_tokens + token + 1u;
    float top = p.with_sinks != 0u ? rounded(sinks[head]) : LOWEST, total = float(p.with_sinks), sum = 0.0;
    for (uint key = end - min(end, p.span); key < end; key++) {
        uint key_head = key * p.n_kv_heads + head / (p.n_heads / p.n_kv_heads);
        float logit = score(query, key_head), higher = max(top, logit);
        float kept = exp(max(top - higher, -200.0)), share = rounded(exp(logit - higher));
        total = rounded(total * kept + share);
        sum = rounded(sum * kept + share * v[key_head * p.v_head_dim + global_index() % p.v_head_dim]);
        top = higher;
    }
    result[global_index()] = sum / total;
}
