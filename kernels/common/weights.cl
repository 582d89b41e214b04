// Decodes weights of any format, a run of 16 at a time. reference/blocks.c has the layouts. The format is an argument
// and not a macro, so that one compilation serves them all.

#include "values.cl"

enum { RUN = 16 };

float f16_at(global const uchar *at)
{
    return vload_half(0, (global const half *)at);
}

// Field `index`, of `width` bits, in each of 16 bytes.
int16 fields_at(global const uchar *at, int width, int index)
{
    return convert_int16(vload16(0, at)) >> (index * width) & ((1 << width) - 1);
}

// Each takes a block, and the index of a run in it.
float16 q4_0(global const uchar *block, int i)
{
    return f16_at(block) * convert_float16(fields_at(block + 2, 4, i) - 8);
}

float16 q4_1(global const uchar *block, int i)
{
    return f16_at(block) * convert_float16(fields_at(block + 4, 4, i)) + f16_at(block + 2);
}

float16 q5_0(global const uchar *block, int i)
{
    int16 places = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    int16 fifth = (int16)(((global const ushort *)block)[1 + i]) >> places & 1;
    return f16_at(block) * convert_float16((fields_at(block + 6, 4, i) | fifth << 4) - 16);
}

float16 q8_0(global const uchar *block, int i)
{
    return f16_at(block) * convert_float16(vload16(i, (global const char *)block + 2));
}

float16 q8_f32(global const uchar *block, int i)
{
    return *(global const float *)block * convert_float16(vload16(i, (global const char *)block + 4));
}

// A group of 32 has a 6-bit scale and a 6-bit minimum.
float16 k_run(global const uchar *block, int group, int16 q)
{
    global const uchar *six = block + 4 + group % 4;
    int scale = group < 4 ? six[0] & 63 : (six[8] & 15) | six[0] >> 6 << 4;
    int minimum = group < 4 ? six[4] & 63 : six[8] >> 4 | six[4] >> 6 << 4;
    return f16_at(block) * scale * convert_float16(q) - f16_at(block + 2) * minimum;
}

float16 q4_k(global const uchar *block, int i)
{
    return k_run(block, i / 2, fields_at(block + 16 + i / 4 * 32 + i % 2 * 16, 4, i / 2 % 2));
}

float16 q5_k(global const uchar *block, int i)
{
    int16 low = fields_at(block + 48 + i / 4 * 32 + i % 2 * 16, 4, i / 2 % 2);
    return k_run(block, i / 2, low | fields_at(block + 16 + i % 2 * 16, 1, i / 2) << 4);
}

float16 q6_k(global const uchar *block, int i)
{
    int16 low = fields_at(block + i / 8 * 64 + i % 4 * 16, 4, i / 4 % 2);
    int16 high = fields_at(block + 128 + i / 8 * 32 + i % 2 * 16, 2, i / 2 % 4);
    return f16_at(block + 208) * (char)block[192 + i] * convert_float16((low | high << 4) - 32);
}

// 16 values of a plain type, from index `at`.
float16 plain_run(uint type, global const void *values, size_t at)
{
    if (type == TYPE_F16)
        return vload_half16(0, (global const half *)values + at);
    if (type == TYPE_BF16)
        return as_float16(convert_uint16(vload16(0, (global const ushort *)values + at)) << 16);
    if (type == TYPE_I8)
        return convert_float16(vload16(0, (global const char *)values + at));
    return vload16(0, (global const float *)values + at);
}

// Whole run i of the row that starts at block `row`. A row of a plain type may end in a few single weights.
float16 run_at(uint type, global const uchar *w, size_t row, uint i)
{
    switch (type) {
    case TYPE_Q4_0:
        return q4_0(w + (row + i / 2) * 18, i % 2);
    case TYPE_Q4_1:
        return q4_1(w + (row + i / 2) * 20, i % 2);
    case TYPE_Q5_0:
        return q5_0(w + (row + i / 2) * 22, i % 2);
    case TYPE_Q8_0:
        return q8_0(w + (row + i / 2) * 34, i % 2);
    case TYPE_Q8_F32:
        return q8_f32(w + (row + i / 2) * 36, i % 2);
    case TYPE_Q4_K:
        return q4_k(w + (row + i / 16) * 144, i % 16);
    case TYPE_Q5_K:
        return q5_k(w + (row + i / 16) * 176, i % 16);
    case TYPE_Q6_K:
        return q6_k(w + (row + i / 16) * 210, i % 16);
    default:
        return plain_run(type, w, row + i * RUN);
    }
}

float single_at(uint type, global const uchar *w, size_t at)
{
    return type == TYPE_I8 ? (char)w[at] : load(type, w, at);
}
