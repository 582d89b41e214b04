// Decodes the block formats, a run of 16 weights at a time. reference/blocks.c has the layouts. The file that includes
// this one says how its language reads memory:
//   Address, Quants, Run             the place of a byte; 16 small integers; 16 weights
//   run_of(q, scale, zero, minimum)  the weights scale * (q - zero) - minimum
//   levels_of(q, scale, level)       the weights scale * level(q), for one of the functions below
//   Codes, Levels                    what such a function takes and gives: one or more uints, and as many floats
//   to_levels, as_levels, as_codes   convert Codes to Levels by value and by bits, and back by bits
//   float_of(bits)                   the same for one uint
//   fields_at(at, width, index)      field `index`, of `width` bits, in each of 16 bytes
//   bits_at(at), excess128_at(at)    each of 16 bits; each of 16 signed bytes, plus 128
//   byte_at, i8_at, f16_at, f32_at   one value
//   ONLY_TYPE                        the block format, if it is known when compiling; or else
//   plain_run(type, start, at)       16 values of a plain type, and
//   DECODED                          a bit for each format that may come, if not all do

// A table of 16 bytes is four words.
#define TABLE_BYTE(c, w0, w1, w2, w3)                                                                                  \
    (((c) < 8u ? ((c) < 4u ? w0 : w1) : ((c) < 12u ? w2 : w3)) >> (c) % 4u * 8u & 255u)

Levels iq4_level(Codes c)
{
    return to_levels(TABLE_BYTE(c, 0x3F2D1801u, 0x766A5D4Fu, 0xA6998D81u, 0xF1D9C5B5u)) - 128;
}

Levels doubled_e2m1_level(Codes c)
{
    return to_levels(TABLE_BYTE(c, 0x0F0E0D0Cu, 0x18141210u, 0x090A0B0Cu, 0x00040608u)) - 12;
}

// A subnormal goes by value, since a GPU may flush those of f32.
Levels e4m3_level(Codes c)
{
    Codes size = c & 127u;
    Codes bits = size < 8u ? as_codes(to_levels(size) * 0.001953125f) : (size << 20) + (120u << 23);
    return as_levels((size == 127u ? bits | 0x7FC00000u : bits) | c >> 7 << 31);
}

// Each takes a block, and the index of a run in it.
Run q4_0(Address block, uint i)
{
    return run_of(fields_at(block + 2, 4, i), f16_at(block), 8, 0);
}

Run q4_1(Address block, uint i)
{
    return run_of(fields_at(block + 4, 4, i), f16_at(block), 0, -f16_at(block + 2));
}

Run q5_0(Address block, uint i)
{
    return run_of(fields_at(block + 6, 4, i) | bits_at(block + 2 + 2 * i) << 4, f16_at(block), 16, 0);
}

Run q5_1(Address block, uint i)
{
    return run_of(fields_at(block + 8, 4, i) | bits_at(block + 4 + 2 * i) << 4, f16_at(block), 0, -f16_at(block + 2));
}

Run q8_0(Address block, uint i)
{
    return run_of(excess128_at(block + 2 + 16 * i), f16_at(block), 128, 0);
}

Run q8_f32(Address block, uint i)
{
    return run_of(excess128_at(block + 4 + 16 * i), f32_at(block), 128, 0);
}

// A group of 32 has a 6-bit scale and a 6-bit minimum.
Run k_run(Address block, uint group, Quants q)
{
    Address six = block + 4 + group % 4;
    uint first = byte_at(six), second = byte_at(six + 4), last = byte_at(six + 8);
    uint scale = group < 4 ? first & 63 : (last & 15) | first >> 6 << 4;
    uint minimum = group < 4 ? second & 63 : last >> 4 | second >> 6 << 4;
    return run_of(q, f16_at(block) * scale, 0, f16_at(block + 2) * minimum);
}

Run q4_k(Address block, uint i)
{
    return k_run(block, i / 2, fields_at(block + 16 + i / 4 * 32 + i % 2 * 16, 4, i / 2 % 2));
}

Run q5_k(Address block, uint i)
{
    Quants low = fields_at(block + 48 + i / 4 * 32 + i % 2 * 16, 4, i / 2 % 2);
    return k_run(block, i / 2, low | fields_at(block + 16 + i % 2 * 16, 1, i / 2) << 4);
}

Run q6_k(Address block, uint i)
{
    Quants low = fields_at(block + i / 8 * 64 + i % 4 * 16, 4, i / 4 % 2);
    Quants high = fields_at(block + 128 + i / 8 * 32 + i % 2 * 16, 2, i / 2 % 4);
    return run_of(low | high << 4, f16_at(block + 208) * i8_at(block + 192 + i), 32, 0);
}

Run q2_k(Address block, uint i)
{
    uint factors = byte_at(block + i);
    Quants q = fields_at(block + 16 + i / 8 * 32 + i % 2 * 16, 2, i / 2 % 4);
    return run_of(q, f16_at(block + 80) * (factors & 15), 0, f16_at(block + 82) * (factors >> 4));
}

// A scale of 6 bits in excess 32, from the low 4 bits of `low` and the low 2 of `high`.
float six_bit_scale(uint low, uint high)
{
    return ((low & 15) | (high & 3) << 4) - 32.0f;
}

Run q3_k(Address block, uint i)
{
    Quants low = fields_at(block + 32 + i / 8 * 32 + i % 2 * 16, 2, i / 2 % 4);
    Quants high = fields_at(block + i % 2 * 16, 1, i / 2);
    float scale = six_bit_scale(byte_at(block + 96 + i % 8) >> i / 8 * 4, byte_at(block + 104 + i % 4) >> i / 4 * 2);
    return run_of(low | high << 2, f16_at(block + 108) * scale, 4, 0);
}

Run iq4_nl(Address block, uint i)
{
    return levels_of(fields_at(block + 2, 4, i), f16_at(block), iq4_level);
}

Run iq4_xs(Address block, uint i)
{
    float scale =
        six_bit_scale(byte_at(block + 4 + i / 4) >> i / 2 % 2 * 4, byte_at(block + 2 + i / 8) >> i / 2 % 4 * 2);
    return levels_of(fields_at(block + 8 + i / 2 * 16, 4, i % 2), f16_at(block) * scale, iq4_level);
}

// Half of the scale is an f32 for every exponent, and subnormal for the two lowest.
Run mxfp4(Address block, uint i)
{
    uint exponent = byte_at(block);
    float halved = float_of(exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23);
    return levels_of(fields_at(block + 1, 4, i), halved, doubled_e2m1_level);
}

Run fp8_f32(Address block, uint i)
{
    return levels_of(fields_at(block + 4 + 16 * i, 8, 0), f32_at(block), e4m3_level);
}

#ifdef ONLY_TYPE
#define DECODED (1 << ONLY_TYPE)
#define IF_TYPE(format)
#else
#define IF_TYPE(format) if (type == format)
#endif
#ifndef DECODED
#define DECODED 0x7FFFFFFF
#endif

// Run i of the row that starts at block `row` of the matrix at `start`.
Run decode_run(uint type, Address start, size_t row, uint i)
{
#if DECODED >> TYPE_Q4_0 & 1
    IF_TYPE(TYPE_Q4_0) return q4_0(start + (row + i / 2) * 18, i % 2);
#endif
#if DECODED >> TYPE_Q4_1 & 1
    IF_TYPE(TYPE_Q4_1) return q4_1(start + (row + i / 2) * 20, i % 2);
#endif
#if DECODED >> TYPE_Q5_0 & 1
    IF_TYPE(TYPE_Q5_0) return q5_0(start + (row + i / 2) * 22, i % 2);
#endif
#if DECODED >> TYPE_Q8_0 & 1
    IF_TYPE(TYPE_Q8_0) return q8_0(start + (row + i / 2) * 34, i % 2);
#endif
#if DECODED >> TYPE_Q8_F32 & 1
    IF_TYPE(TYPE_Q8_F32) return q8_f32(start + (row + i / 2) * 36, i % 2);
#endif
#if DECODED >> TYPE_Q4_K & 1
    IF_TYPE(TYPE_Q4_K) return q4_k(start + (row + i / 16) * 144, i % 16);
#endif
#if DECODED >> TYPE_Q5_K & 1
    IF_TYPE(TYPE_Q5_K) return q5_k(start + (row + i / 16) * 176, i % 16);
#endif
#if DECODED >> TYPE_Q6_K & 1
    IF_TYPE(TYPE_Q6_K) return q6_k(start + (row + i / 16) * 210, i % 16);
#endif
#if DECODED >> TYPE_Q5_1 & 1
    IF_TYPE(TYPE_Q5_1) return q5_1(start + (row + i / 2) * 24, i % 2);
#endif
#if DECODED >> TYPE_Q2_K & 1
    IF_TYPE(TYPE_Q2_K) return q2_k(start + (row + i / 16) * 84, i % 16);
#endif
#if DECODED >> TYPE_Q3_K & 1
    IF_TYPE(TYPE_Q3_K) return q3_k(start + (row + i / 16) * 110, i % 16);
#endif
#if DECODED >> TYPE_IQ4_NL & 1
    IF_TYPE(TYPE_IQ4_NL) return iq4_nl(start + (row + i / 2) * 18, i % 2);
#endif
#if DECODED >> TYPE_IQ4_XS & 1
    IF_TYPE(TYPE_IQ4_XS) return iq4_xs(start + (row + i / 16) * 136, i % 16);
#endif
#if DECODED >> TYPE_MXFP4 & 1
    IF_TYPE(TYPE_MXFP4) return mxfp4(start + (row + i / 2) * 17, i % 2);
#endif
#if DECODED >> TYPE_FP8_F32 & 1
    IF_TYPE(TYPE_FP8_F32) return fp8_f32(start + (row + i / 8) * 132, i % 8);
#endif
#ifndef ONLY_TYPE
    return plain_run(type, start, row + i * RUN);
#endif
}
