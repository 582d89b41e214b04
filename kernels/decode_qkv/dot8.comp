#version 450
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_shader_16bit_storage : require
#include "planes.glsl"
#include "subgroups.glsl"

#if KV_TYPE == TYPE_F16
#define cached float16_t
#else
#define cached float
#endif

layout(binding = 9) uniform Params
{
    float eps;
    uint pos;
};
/* The pairs of wq come first, then those of wk, then those of wv. */
const uint head_pairs = HEAD_DIM / 2, q_pairs = N_HEADS * head_pairs, kv_pairs = N_KV_HEADS * head_pairs;
const uint blocks = BLOCKS, pairs = q_pairs + 2 * kv_pairs;
Q4_0_PLANES(2, wq)
Q4_0_PLANES(3, wk)
Q4_0_PLANES(4, wv)
INPUT(5, vec2, table);
OUTPUT(6, float, q);
OUTPUT(7, cached, keys);
OUTPUT(8, cached, values);

#include "decode.glsl"

/* The two rows that RoPE turns together, in the pair's own matrix. */
uvec2 rows_of(uint pair)
{
    pair -= pair < q_pairs ? 0 : pair < q_pairs + kv_pairs ? q_pairs : q_pairs + kv_pairs;
    return HALF_SPLIT != 0 ? 2 * pair - pair % head_pairs + uvec2(0, head_pairs) : 2 * pair + uvec2(0, 1);
}

void fetch(uint pair, uint b, out q4_block first, out q4_block second)
{
    uvec2 rows = rows_of(pair);
    if (pair < q_pairs)
        first = wq(rows.x, b), second = wq(rows.y, b);
    else if (pair < q_pairs + kv_pairs)
        first = wk(rows.x, b), second = wk(rows.y, b);
    else
        first = wv(rows.x, b), second = wv(rows.y, b);
}

vec2 prepare(uint pair)
{
    return table[pair % head_pairs];
}

void finish(uint pair, vec2 products, vec2 turn)
{
    vec2 turned = products * turn.x + vec2(-products.y, products.x) * turn.y;
    FOR_UNROLLED(uint i = 0; i < 2; i++) {
        uint row = rows_of(pair)[i];
        if (pair < q_pairs)
            q[row] = turned[i];
        else if (pair < q_pairs + kv_pairs)
            keys[2 * kv_pairs * pos + row] = cached(turned[i]);
        else
            values[2 * kv_pairs * pos + row] = cached(products[i]);
    }
}
