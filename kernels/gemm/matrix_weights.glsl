/* block_at() loads block b of a row, 32 weights. unpack() gives eight of them as f16s: for word j, weights 4j + 0, 2,
 * 16, 18, 1, 3, 17 and 19, the order in which Q4_0's nibbles are cheapest to reach. */
#ifdef Q4_0_IN_PLANES

#include "planes.glsl"
#define weight_block q4_block
Q4_0_PLANES(0, block_at)

/* A nibble in the low bits of the f16 1024 makes 1024 + nibble, so the product alone rounds. */
uvec4 unpack(weight_block block, uint b, uint j)
{
    float16_t scale = unpackFloat2x16(block.scales >> b % 2 * 16).x;
    uvec4 pairs = uvec4(block.quants[j]) >> uvec4(0, 4, 8, 12) & 0x000F000Fu | 0x64006400u;
    FOR_UNROLLED(uint i = 0; i < 4; i++) {
        precise f16vec2 weights = (unpackFloat2x16(pairs[i]) - float16_t(1032)) * scale;
        pairs[i] = packFloat2x16(weights);
    }
    return pairs;
}

#else

INPUT(0, uint, w);
#include "weights.glsl"

struct weight_block {
    Run low, high;
};

weight_block block_at(uint row, uint b)
{
    uint start = row * (blocks / (TYPE_BLOCK / 32));
    return weight_block(run_at(start, 2 * b), run_at(start, 2 * b + 1));
}

vec4 alternate(weight_block block, uint i)
{
    return vec4(weight(block.low, i), weight(block.low, i + 2), weight(block.high, i), weight(block.high, i + 2));
}

uvec4 unpack(weight_block block, uint b, uint j)
{
    return to_halves(alternate(block, 4 * j), alternate(block, 4 * j + 1));
}

#endif
