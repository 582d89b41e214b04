#version 450
#include "overlap.glsl"

layout(push_constant) uniform Params
{
    uint pairs, n_experts, n_used, n_groups, n_groups_used, by_sigmoid, renormalize, biased, clamped;
    float eps, sum_eps, scale, limit, alpha;
};
const uint row_length = K, steered = STEERED;
const float sum_floor = 0;
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
FRESH_INPUT(2, float, scores);
FRESH_OUTPUT(5, float, y);
FRESH_OUTPUT(6, uint, ids);
FRESH_OUTPUT(7, float, weight);
INPUT(8, float, choice_bias);
INPUT(9, float, gate_bias);
INPUT(10, float, up_bias);

#define ROUTED
#include "products.glsl"
#include "route.glsl"

MATRIX(3, gate, GATE_TYPE, n_experts *pairs, K)
MATRIX(4, up, UP_TYPE, n_experts *pairs, K)

#define PLACE gl_WorkGroupID.y
shared uint chosen;
uint first_row;

void fetch(uint pair, uint index, out Held first, out Held second)
{
    first = gate(first_row + pair, index);
    second = up(first_row + pair, index);
}

vec2 multiply_held(uint pair, uint index, Held first, Held second)
{
    return vec2(gate_dot(first, index), up_dot(second, index));
}

vec2 prepare(uint pair)
{
    return biased != 0 ? vec2(gate_bias[first_row + pair], up_bias[first_row + pair]) : vec2(0);
}

float activate(float g, float u)
{
    if (clamped == 0)
        return g * sigmoid(g) * u;
    g = min(g, limit);
    return g * sigmoid(alpha * g) * (clamp(u, -limit, limit) + 1);
}

void finish(uint pair, vec2 products, vec2 biases)
{
    y[PLACE * pairs + pair] = activate(products.x + biases.x, products.y + biases.y);
}

/* Every workgroup makes the choice for itself, as far as its own place, which is faster than to wait for a dispatch
 * that makes it once. One of the last place has seen all of it, and stores it. */
void main()
{
    if (!await_inputs())
        return;
    if (gl_SubgroupID == 0) {
        uint expert = choose_experts(0, PLACE + 1);
        if (subgroupElect())
            chosen = expert;
    }
    barrier();
    if (gl_SubgroupID == 0 && gl_WorkGroupID.x == gl_NumWorkGroups.x - 1 && PLACE == n_used - 1)
        store_choice(0);
    first_row = chosen * pairs;
    multiply_pairs();
}
