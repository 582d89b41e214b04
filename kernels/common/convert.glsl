// Copies rows from the words x to the words y, in another type. Needs p.rows, p.cols, p.x_offset, p.x_stride and
// p.y_stride.
#include "narrow.glsl"
#include "values.glsl"

// An invocation owns one word of y, so two narrow values never race, and what is no part of a row keeps its bits.
void convert(uint from, uint to, uint y_offset)
{
    uint per_word = 32u / bits_in(to), word = y_offset / per_word + global_index();
    for (uint part = 0u; part < per_word; part++) {
        uint at = word * per_word + part, row = (at - y_offset) / p.y_stride, col = (at - y_offset) % p.y_stride;
        if (row < p.rows && col < p.cols) {
            uint bits = bits_of(to, LOAD(from, x, p.x_offset + row * p.x_stride + col));
            y[word] = per_word == 1u ? bits : bitfieldInsert(y[word], bits, int(16u * part), 16);
        }
    }
}
