#include "portable.glsl"

INPUT(0, float, x);
INPUT(1, uint, positions);
OUTPUT(2, float, y);
INPUT(3, float, factors);

const float FULL_TURN = 6.28318531;

// From -pi to pi, where sin and cos are accurate.
float angle_of(uint t, uint i)
{
    float frequency = exp2(-log2(p.base) * float(2u * i) / float(p.n_rot));
    if (p.scaled != 0u)
        frequency /= factors[p.factors_offset + i];
    float ramp = clamp((float(i) - p.ramp_low) / (p.ramp_high - p.ramp_low), 0.0, 1.0);
    frequency *= 1.0 - ramp + ramp / p.stretch;
    float turns = float(positions[p.positions_offset + t]) * frequency / FULL_TURN;
    return (turns - round(turns)) * FULL_TURN;
}

void main()
{
    uint pairs = p.head_dim / 2u, i = global_index() % pairs;
    uint head = global_index() / pairs % p.n_heads, t = global_index() / pairs / p.n_heads;
    if (t >= p.n_tokens)
        return;
    bool turns = i < p.n_rot / 2u;
    uvec2 pair = head * p.head_dim + (turns && p.half_split != 0u ? i + uvec2(0, p.n_rot / 2u) : 2u * i + uvec2(0, 1));
    uvec2 from = p.x_offset + t * p.x_stride + pair, to = p.y_offset + t * p.y_stride + pair;
    vec2 v = vec2(x[from.x], x[from.y]);
    if (turns) {
        float angle = angle_of(t, i);
        v = p.magnitude * (cos(angle) * v + sin(angle) * vec2(-v.y, v.x));
    }
    y[to.x] = v.x;
    y[to.y] = v.y;
}
