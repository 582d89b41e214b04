#version 450
// A thread for each pair: neighbours, or with half_split one value from each half of a head.
// The table has each token's cosines and sines.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer X
{
    float x[];
};
layout(binding = 1) readonly buffer Table
{
    vec2 table[];
};
layout(binding = 2) writeonly buffer Y
{
    float y[];
};
layout(push_constant) uniform Params
{
    uint n_heads, head_dim, half_split;
};

void main()
{
    uint pair = gl_GlobalInvocationID.x, token = gl_GlobalInvocationID.y, pairs = head_dim / 2;
    if (pair >= n_heads * pairs)
        return;
    uint head = token * n_heads + pair / pairs, i = pair % pairs;
    uint at = head * head_dim + (half_split != 0 ? i : 2 * i), other = at + (half_split != 0 ? pairs : 1);
    vec2 v = vec2(x[at], x[other]), turn = table[token * pairs + i];
    y[at] = v.x * turn.x - v.y * turn.y;
    y[other] = v.x * turn.y + v.y * turn.x;
}
