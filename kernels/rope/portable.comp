#include "portable.glsl"

INPUT(1, float, table);
OUTPUT(2, float, y);
#ifdef IN_PLACE
#define source y
#else
INPUT(3, float, source);
#endif

void main()
{
    uint pairs = p.head_dim / 2u, i = global_index() % pairs;
    uint head = global_index() / pairs % p.n_heads, t = global_index() / pairs / p.n_heads;
    if (t >= p.n_tokens)
        return;
    bool turns = i < p.n_rot / 2u;
    uvec2 pair = head * p.head_dim + (turns && p.half_split != 0u ? i + uvec2(0, p.n_rot / 2u) : 2u * i + uvec2(0, 1));
    uvec2 from = p.x_offset + t * p.x_stride + pair, to = p.y_offset + t * p.y_stride + pair;
    vec2 v = vec2(source[from.x], source[from.y]);
    if (turns) {
        uint at = p.table_offset + t * p.table_stride + 2u * i;
        v = table[at] * v + table[at + 1u] * vec2(-v.y, v.x);
    }
    y[to.x] = v.x;
    y[to.y] = v.y;
}
