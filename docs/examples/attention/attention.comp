#version 450
// A thread for each four outputs. It walks the keys once, and rescales its sums whenever the largest score grows.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Q
{
    float q[];
};
layout(binding = 1) readonly buffer K
{
    float k[];
};
layout(binding = 2) readonly buffer V
{
    float v[];
};
layout(binding = 3) writeonly buffer Out
{
    float result[];
};
layout(push_constant) uniform Params
{
    uint n_tokens, n_heads, n_kv_heads, head_dim, n_kv;
    float scale;
};

void main()
{
    uint quads = (head_dim + 3) / 4, head = gl_GlobalInvocationID.x / quads;
    // Columns past the head repeat its last.
    uvec4 d = min(gl_GlobalInvocationID.x % quads * 4 + uvec4(0, 1, 2, 3), head_dim - 1);
    uint token = gl_GlobalInvocationID.y;
    if (head >= n_heads)
        return;
    uint query = (token * n_heads + head) * head_dim, kv_head = head / (n_heads / n_kv_heads);
    float top = -3e38, weights = 0;
    vec4 sum = vec4(0);
    for (uint key = 0; key <= n_kv - n_tokens + token; key++) {
        uint at = (key * n_kv_heads + kv_head) * head_dim;
        float score = 0;
        for (uint i = 0; i < head_dim; i++)
            score += q[query + i] * k[at + i];
        score *= scale;
        float fade = score > top ? exp(top - score) : 1.0;
        top = max(top, score);
        float weight = exp(score - top);
        weights = weights * fade + weight;
        sum = sum * fade + weight * vec4(v[at + d.x], v[at + d.y], v[at + d.z], v[at + d.w]);
    }
    for (uint i = 0; i < 4; i++)
        result[query + d[i]] = sum[i] / weights;
}
