// A work-item for each output. It walks the keys once, and rescales its sums whenever the largest score grows.
__kernel void attention(__global const float *q, __global const float *k, __global const float *v, __global float *out,
                        uint n_tokens, uint n_heads, uint n_kv_heads, uint head_dim, uint n_kv, float scale)
{
    size_t head = get_global_id(0) / head_dim, d = get_global_id(0) % head_dim, token = get_global_id(1);
    if (head >= n_heads)
        return;
    size_t query = (token * n_heads + head) * head_dim, kv_head = head / (n_heads / n_kv_heads);
    float top = -FLT_MAX, weights = 0, sum = 0;
    for (size_t key = 0; key <= n_kv - n_tokens + token; key++) {
        size_t at = (key * n_kv_heads + kv_head) * head_dim;
        float score = 0;
        for (uint i = 0; i < head_dim; i++)
            score += q[query + i] * k[at + i];
        score *= scale;
        float fade = score > top ? exp(top - score) : 1;
        top = fmax(top, score);
        float weight = exp(score - top);
        weights = weights * fade + weight;
        sum = sum * fade + weight * v[at + d];
    }
    out[query + d] = sum / weights;
}
