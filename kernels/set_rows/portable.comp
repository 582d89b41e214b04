// Neighbouring rows of a narrow type may share a word, so they are stored in different passes.
#include "portable.glsl"

#include "narrow.glsl"
#include "values.glsl"

INPUT(0, float, x);
OUTPUT(1, uint, y);
INPUT(2, uint, indices);

void main()
{
    uint i = global_index() / p.words;
    if (i >= p.rows)
        return;
    uint row = indices[p.indices_offset + i * (1u + p.wide)];
    if (row % 2u != PARITY)
        return;
    uint per_word = 32u / bits_in(p.type), start = p.y_offset + row * p.y_stride;
    uint word = start / per_word + global_index() % p.words;
    for (uint part = 0u; part < per_word; part++) {
        uint col = word * per_word + part - start; // huge, if the word starts before the row
        if (col < p.cols) {
            uint bits = bits_of(p.type, x[p.x_offset + i * p.x_stride + col]);
            y[word] = per_word == 1u ? bits : bitfieldInsert(y[word], bits, int(16u * part), 16);
        }
    }
}
