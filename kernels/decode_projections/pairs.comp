#version 450
#include "overlap.glsl"

layout(push_constant) uniform Params
{
    float eps;
    uint biased;
};
const uint q_pairs = (Q_ROWS + 1) / 2, kv_pairs = (KV_ROWS + 1) / 2;
const uint row_length = K, pairs = q_pairs + 2 * kv_pairs;
FRESH_INPUT(0, vec4, x);
INPUT(1, vec4, norm);
FRESH_OUTPUT(5, float, query);
FRESH_OUTPUT(6, float, key);
FRESH_OUTPUT(7, float, value);
INPUT(8, float, bq);
INPUT(9, float, bk);
INPUT(10, float, bv);

#include "three_matrices.glsl"

/* With an odd count of rows, a matrix's last pair is one row twice. */
uvec2 rows_of(uint pair)
{
    return min(2 * pair_in_matrix(pair) + uvec2(0, 1), (pair < q_pairs ? Q_ROWS : KV_ROWS) - 1);
}

vec2 prepare(uint pair)
{
    return biased != 0 ? biases_of(pair) : vec2(0);
}

void finish(uint pair, vec2 products, vec2 biases)
{
    FOR_UNROLLED(uint i = 0; i < 2; i++) {
        uint row = rows_of(pair)[i];
        float sum = products[i] + biases[i];
        if (pair < q_pairs)
            query[row] = sum;
        else if (pair < q_pairs + kv_pairs)
            key[row] = sum;
        else
            value[row] = sum;
    }
}
