// Decodes the words w, whose format is TYPE, a run of RUN weights at a time. reference/blocks.c has the layouts.
// run_at(row, i) is run i of the row that starts at block `row`, and weight(run, j) is its weight j.
#include "values.glsl"

#if TYPE == TYPE_F32 || TYPE == TYPE_F16 || TYPE == TYPE_BF16 || TYPE == TYPE_I8

#define RUN 1u
#define Run float

Run run_at(uint row, uint i)
{
    return LOAD(TYPE, w, row + i);
}

float weight(Run run, uint j)
{
    return run;
}

#else

#define RUN 16u
struct Run {
    uvec4 q; // a byte for each weight
    float scale, zero, minimum;
};

float weight(Run run, uint j)
{
    return run.scale * (float(run.q[j / 4u] >> (j % 4u * 8u) & 255u) - run.zero) - run.minimum;
}

// These take addresses in bytes. Blocks start at even ones.
uint byte_at(uint at)
{
    return LOAD_BITS(TYPE_I8, w, at) & 255u;
}

float f16_at(uint at)
{
    return LOAD(TYPE_F16, w, at / 2u);
}

uvec4 bytes_at(uint at)
{
    uvec4 words = uvec4(w[at / 4u], w[at / 4u + 1u], w[at / 4u + 2u], w[at / 4u + 3u]);
    return at % 4u == 0u ? words : words >> 16 | uvec4(words.yzw, w[at / 4u + 4u]) << 16;
}

// Field `index`, of `width` bits, in each of 16 bytes.
uvec4 fields_at(uint at, uint width, uint index)
{
    return bytes_at(at) >> (index * width) & ((1u << width) - 1u) * 0x01010101u;
}

#ifdef Q4_0_IN_PLANES
Run run_at(uint row, uint i)
{
    uint start = row * 18u;
    return Run(fields_at(start + i / 2u * 16u, 4u, i % 2u), f16_at(start + p.k / 2u + i / 2u * 2u), 8.0, 0.0);
}
#elif TYPE == TYPE_Q4_0
Run run_at(uint row, uint i)
{
    uint block = (row + i / 2u) * 18u;
    return Run(fields_at(block + 2u, 4u, i % 2u), f16_at(block), 8.0, 0.0);
}
#elif TYPE == TYPE_Q4_1
Run run_at(uint row, uint i)
{
    uint block = (row + i / 2u) * 20u;
    return Run(fields_at(block + 4u, 4u, i % 2u), f16_at(block), 0.0, -f16_at(block + 2u));
}
#elif TYPE == TYPE_Q5_0
Run run_at(uint row, uint i)
{
    uint block = (row + i / 2u) * 22u;
    uvec4 fours = uvec4(LOAD_BITS(TYPE_F16, w, block / 2u + 1u + i % 2u)) >> uvec4(0, 4, 8, 12) & 15u;
    uvec4 fifth = fours * 0x00204081u & 0x01010101u; // spreads four bits over four bytes
    return Run(fields_at(block + 6u, 4u, i % 2u) | fifth << 4, f16_at(block), 16.0, 0.0);
}
#elif TYPE == TYPE_Q8_0
Run run_at(uint row, uint i)
{
    uint block = (row + i / 2u) * 34u;
    return Run(bytes_at(block + 2u + i % 2u * 16u) ^ 0x80808080u, f16_at(block), 128.0, 0.0);
}
#elif TYPE == TYPE_Q8_F32
Run run_at(uint row, uint i)
{
    uint block = (row + i / 2u) * 36u;
    return Run(bytes_at(block + 4u + i % 2u * 16u) ^ 0x80808080u, uintBitsToFloat(w[block / 4u]), 128.0, 0.0);
}
#elif TYPE == TYPE_Q4_K || TYPE == TYPE_Q5_K
// A group of 32 has a 6-bit scale and a 6-bit minimum.
Run k_run(uint block, uint group, uvec4 q)
{
    uint six = block + 4u + group % 4u, last = byte_at(six + 8u);
    uvec2 pair = uvec2(byte_at(six), byte_at(six + 4u));
    pair = group < 4u ? pair & 63u : uvec2(last & 15u, last >> 4) | pair >> 6 << 4;
    return Run(q, f16_at(block) * float(pair.x), 0.0, f16_at(block + 2u) * float(pair.y));
}

Run run_at(uint row, uint i)
{
    uint group = i / 2u % 8u, side = i % 2u * 16u;
#if TYPE == TYPE_Q4_K
    uint block = (row + i / 16u) * 144u;
    return k_run(block, group, fields_at(block + 16u + group / 2u * 32u + side, 4u, group % 2u));
#else
    uint block = (row + i / 16u) * 176u;
    uvec4 low = fields_at(block + 48u + group / 2u * 32u + side, 4u, group % 2u);
    return k_run(block, group, low | fields_at(block + 16u + side, 1u, group) << 4);
#endif
}
#elif TYPE == TYPE_Q6_K
Run run_at(uint row, uint i)
{
    uint block = (row + i / 16u) * 210u, upper = i / 8u % 2u, quarter = i / 2u % 4u;
    uvec4 low = fields_at(block + upper * 64u + i % 4u * 16u, 4u, quarter / 2u);
    uvec4 high = fields_at(block + 128u + upper * 32u + i % 2u * 16u, 2u, quarter);
    return Run(low | high << 4, f16_at(block + 208u) * LOAD(TYPE_I8, w, block + 192u + i % 16u), 32.0, 0.0);
}
#endif

#endif
