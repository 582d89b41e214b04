#version 450
#extension GL_EXT_shader_16bit_storage : require
#include "overlap.glsl"

#if KV_TYPE == TYPE_F16
#define cached float16_t
#else
#define cached float
#endif

layout(binding = 12) uniform Params
{
    float eps;
    uint pos;
};
const uint head_pairs = HEAD_DIM / 2, q_pairs = Q_ROWS / 2, kv_pairs = KV_ROWS / 2;
const uint row_length = K, pairs = q_pairs + 2 * kv_pairs;
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
INPUT(5, vec2, table);
FRESH_OUTPUT(6, float, q);
FRESH_OUTPUT(7, cached, keys);
FRESH_OUTPUT(8, cached, values);
INPUT(9, float, bq);
INPUT(10, float, bk);
INPUT(11, float, bv);

/* The cosine and the sine, and the two rows' biases. */
#define Prepared vec4
#include "three_matrices.glsl"

/* The two rows that RoPE turns together. */
uvec2 rows_of(uint pair)
{
    pair = pair_in_matrix(pair);
    return HALF_SPLIT != 0 ? 2 * pair - pair % head_pairs + uvec2(0, head_pairs) : 2 * pair + uvec2(0, 1);
}

vec4 prepare(uint pair)
{
    vec2 turn = table[pair % head_pairs];
    return vec4(turn, BIASED != 0 ? biases_of(pair) : vec2(0));
}

void finish(uint pair, vec2 products, vec4 prepared)
{
    if (BIASED != 0)
        products += prepared.zw;
    vec2 turned = products * prepared.x + vec2(-products.y, products.x) * prepared.y;
    FOR_UNROLLED(uint i = 0; i < 2; i++) {
        uint row = rows_of(pair)[i];
        if (pair < q_pairs)
            q[row] = turned[i];
        else if (pair < q_pairs + kv_pairs)
            keys[KV_ROWS * pos + row] = cached(turned[i]);
        else
            values[KV_ROWS * pos + row] = cached(products[i]);
    }
}
