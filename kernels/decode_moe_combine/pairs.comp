#version 450
#include "overlap.glsl"

layout(push_constant) uniform Params
{
    uint pairs, m, n_experts, accumulate, biased;
};
const uint row_length = N_USED * K;
FRESH_INPUT(0, vec4, x);
FRESH_INPUT(2, uint, ids);
FRESH_INPUT(3, float, weight);
FRESH_OUTPUT(4, float, y);
INPUT(5, float, bias);

#define ROUTED
#define OWN_LOAD_BESIDE_X
#include "products.glsl"

MATRIX(1, experts, TYPE, n_experts *m, K)

/* The chosen experts' matrices lie side by side as one, so short rows leave no lane idle. */
const uint EXPERT_UNITS = K / UNIT;

/* Loads come back in order, so these would wait behind the weights if they were read from their buffers. */
shared uint first_rows[N_USED];
shared float shares[N_USED];

void load_beside_x()
{
    for (uint s = THREAD; s < N_USED; s += THREADS) {
        first_rows[s] = ids[s] * m;
        shares[s] = weight[s];
    }
    barrier();
}

Held w(uint row, uint index)
{
    return experts(first_rows[index / EXPERT_UNITS] + row, index % EXPERT_UNITS);
}

float w_dot(Held bits, uint index)
{
    return shares[index / EXPERT_UNITS] * experts_dot(bits, index);
}

#include "neighbours.glsl"

vec2 prepare(uint pair)
{
    uvec2 rows = rows_of(pair);
    vec2 sums = accumulate != 0 ? vec2(y[rows.x], y[rows.y]) : vec2(0);
    if (biased != 0)
        FOR_UNROLLED(uint s = 0; s < N_USED; s++)
            sums += shares[s] * vec2(bias[first_rows[s] + rows.x], bias[first_rows[s] + rows.y]);
    return sums;
}

void finish(uint pair, vec2 products, vec2 prepared)
{
    y[rows_of(pair).x] = prepared.x + products.x;
    y[rows_of(pair).y] = prepared.y + products.y;
}
