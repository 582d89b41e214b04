// Decodes the block formats, a run of 16 weights at a time. reference/blocks.c has the layouts. The file that includes
// this one says how its language reads memory:
//   Address, Quants, Run             the place of a byte; 16 small integers; 16 weights
//   run_of(q, scale, zero, minimum)  the weights scale * (q - zero) - minimum
//   fields_at(at, width, index)      field `index`, of `width` bits, in each of 16 bytes
//   bits_at(at), excess128_at(at)    each of 16 bits; each of 16 signed bytes, plus 128
//   byte_at, i8_at, f16_at, f32_at   one value
//   ONLY_TYPE                        the block format, if it is known when compiling; or else
//   plain_run(type, start, at)       16 values of a plain type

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

#ifdef ONLY_TYPE
#define IF_TYPE(format)
#else
#define IF_TYPE(format) if (type == format)
#endif

// Run i of the row that starts at block `row` of the matrix at `start`.
Run decode_run(uint type, Address start, size_t row, uint i)
{
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q4_0
    IF_TYPE(TYPE_Q4_0) return q4_0(start + (row + i / 2) * 18, i % 2);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q4_1
    IF_TYPE(TYPE_Q4_1) return q4_1(start + (row + i / 2) * 20, i % 2);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q5_0
    IF_TYPE(TYPE_Q5_0) return q5_0(start + (row + i / 2) * 22, i % 2);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q8_0
    IF_TYPE(TYPE_Q8_0) return q8_0(start + (row + i / 2) * 34, i % 2);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q8_F32
    IF_TYPE(TYPE_Q8_F32) return q8_f32(start + (row + i / 2) * 36, i % 2);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q4_K
    IF_TYPE(TYPE_Q4_K) return q4_k(start + (row + i / 16) * 144, i % 16);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q5_K
    IF_TYPE(TYPE_Q5_K) return q5_k(start + (row + i / 16) * 176, i % 16);
#endif
#if !defined(ONLY_TYPE) || ONLY_TYPE == TYPE_Q6_K
    IF_TYPE(TYPE_Q6_K) return q6_k(start + (row + i / 16) * 210, i % 16);
#endif
#ifndef ONLY_TYPE
    return plain_run(type, start, row + i * RUN);
#endif
}
