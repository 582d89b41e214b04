#version 450
// A thread for each pair of neighbours. The table has each token's cosines and sines.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer X
{
    vec2 x[];
};
layout(binding = 1) readonly buffer Table
{
    vec2 table[];
};
layout(binding = 2) writeonly buffer Y
{
    vec2 y[];
};
layout(push_constant) uniform Params
{
    uint n_heads, head_dim;
};

void main()
{
    uint pair = gl_GlobalInvocationID.x, token = gl_GlobalInvocationID.y, pairs = head_dim / 2;
    if (pair >= n_heads * pairs)
        return;
    uint at = token * n_heads * pairs + pair;
    vec2 v = x[at], turn = table[token * pairs + pair % pairs];
    y[at] = vec2(v.x * turn.x - v.y * turn.y, v.x * turn.y + v.y * turn.x);
}
