// Copies rows from the words x to the words y, in another type. Needs p.rows, p.cols, p.x_offset, p.x_stride and
// p.y_stride.
#include "values.glsl"

// Drops low bits: to nearest, ties to even.
uint round_off(uint bits, uint count)
{
    return (bits + (1u << (count - 1u)) - 1u + (bits >> count & 1u)) >> count;
}

// packHalf2x16() truncates on some drivers, which would bias a cache.
uint bits_of(uint type, float value)
{
    uint bits = floatBitsToUint(value), size = bits & 0x7FFFFFFFu;
    if (type == TYPE_F32)
        return bits;
    if (size > 0x7F800000u)
        return 0x7FFFu; // NaN in either type
    if (type == TYPE_BF16)
        return round_off(bits, 16u);
    uint normal = min(round_off(size - (112u << 23), 13u), 0x7C00u),
         subnormal = uint(roundEven(abs(value) * 16777216.0));
    return (bits >> 16 & 0x8000u) | (size < 113u << 23 ? subnormal : normal);
}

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
