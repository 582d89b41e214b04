// A workgroup's product of one row of the weights w with the bytes q, which have a scale in d for each 32.
#include "reduce.glsl"
#include "weights.glsl"

REDUCTION(group_sum, float, a + b)

// Of the four weights from j on, and the signed bytes of a word.
float dot_word(Run run, uint j, int word)
{
    return (weight(run, j) * float(word << 24 >> 24) + weight(run, j + 1u) * float(word << 16 >> 24)) +
           (weight(run, j + 2u) * float(word << 8 >> 24) + weight(run, j + 3u) * float(word >> 24));
}

// A run is summed in floats, in pairs. That takes seven roundings, which the bound has room for.
float product_q8(uint row, uint vector)
{
    float sum = 0.0;
    for (uint i = lane(); i < p.runs; i += GROUP) {
        Run run = run_at(row * p.blocks, i);
        uint at = vector * p.runs + i;
        ivec4 words = q[at];
        float low = dot_word(run, 0u, words.x) + dot_word(run, 4u, words.y);
        float high = dot_word(run, 8u, words.z) + dot_word(run, 12u, words.w);
        sum += (low + high) * d[at / 2u];
    }
    return group_sum(sum);
}
