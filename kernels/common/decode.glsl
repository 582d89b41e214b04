/* The body of the fused decode kernels. Each workgroup quantises x into its own memory while its first weights are
 * on their way. Then each subgroup takes a pair of rows at a time, and each lane a block of both.
 *
 * A kernel has `blocks`, `pairs`, `eps` and the functions declared below, and sets NORMED and STEPS. `blocks` is a
 * constant, which saves index arithmetic and registers. */
#pragma once

INPUT(0, vec4, x);
INPUT(1, vec4, norm);

/* Loads block b of a pair's two rows. */
void fetch(uint pair, uint b, out q4_block first, out q4_block second);
/* Loads what finish() will need, ahead of time. */
vec2 prepare(uint pair);
/* Runs in one lane, with the pair's two products. */
void finish(uint pair, vec2 products, vec2 prepared);

const uint ROUNDS = min((4 * blocks + THREADS - 1) / THREADS, 4);
shared ivec4 quantized[2][blocks]; /* the halves of a block, as the low and the high nibbles need them */
shared vec2 scales[blocks];        /* d, and the sum of q times the 8 that every nibble is too high by */
shared float squares[SUBGROUPS];

/* Four lanes quantise a block. A lane's quarter is one vector from each half. */
mat2x4 quarters[ROUNDS], factors[ROUNDS];
q4_block held[STEPS][2];

void load_quarters(uint first)
{
    FOR_UNROLLED(uint r = 0; r < ROUNDS; r++) {
        uint at = min((first + r * THREADS + THREAD) / 4, blocks - 1) * 8 + LANE % 4;
        quarters[r] = mat2x4(x[at], x[at + 4]);
        factors[r] = NORMED != 0 ? mat2x4(norm[at], norm[at + 4]) : mat2x4(vec4(1), vec4(1));
    }
}

/* Adding 1.5 * 2^23 rounds a value and leaves it in the lowest byte, far faster than a conversion does. */
int pack(vec4 values)
{
    ivec4 bytes = floatBitsToInt(values + 12582912.0) & 255;
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

void quantize(uint b, mat2x4 values)
{
    vec4 sizes = max(abs(values[0]), abs(values[1]));
    float largest = max(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)), 5e-31);
    largest = max(largest, subgroupShuffleXor(largest, 1));
    largest = max(largest, subgroupShuffleXor(largest, 2));
    int sum = 0;
    FOR_UNROLLED(uint i = 0; i < 2; i++) {
        int bytes = pack(values[i] * (127 / largest));
        quantized[i][b][LANE % 4] = bytes;
        sum += dotPacked4x8EXT(bytes, 0x08080808);
    }
    sum += subgroupShuffleXor(sum, 1);
    sum += subgroupShuffleXor(sum, 2);
    if (LANE % 4 == 0)
        scales[b] = vec2(largest / 127, sum);
}

/* Returns the norm's gain, which is applied to the products: it would not change any q. */
float quantize_all()
{
    float square = 0;
    for (uint first = 0; first < 4 * blocks; first += ROUNDS * THREADS) {
        if (first > 0)
            load_quarters(first);
        FOR_UNROLLED(uint r = 0; r < ROUNDS; r++) {
            uint b = (first + r * THREADS + THREAD) / 4;
            if (b < blocks) {
                square += dot(quarters[r][0], quarters[r][0]) + dot(quarters[r][1], quarters[r][1]);
                quantize(b, matrixCompMult(quarters[r], factors[r]));
            }
        }
    }
#if NORMED
    square = subgroupAdd(square);
    if (subgroupElect())
        squares[gl_SubgroupID] = square;
    barrier();
    square = 0;
    FOR_UNROLLED(uint s = 0; s < SUBGROUPS; s++)
        square += squares[s];
    return inversesqrt(square / (32 * blocks) + eps);
#else
    barrier();
    return 1;
#endif
}

void load_step(uint s, uint pair, uint first)
{
    uint b = first + s * LANES + LANE;
    if (pair < pairs && b < blocks)
        fetch(pair, b, held[s][0], held[s][1]);
}

float dot_block(q4_block w, ivec4 low, ivec4 high, vec2 scale)
{
    int sum = 0;
    FOR_UNROLLED(uint i = 0; i < 4; i++) {
        sum += dotPacked4x8EXT(int(w.quants[i] & 0x0F0F0F0F), low[i]);
        sum += dotPacked4x8EXT(int(w.quants[i] >> 4 & 0x0F0F0F0F), high[i]);
    }
    return (sum - scale.y) * scale.x * scale_of(w, LANE);
}

void main()
{
    uint pair = gl_SubgroupID * gl_NumWorkGroups.x + gl_WorkGroupID.x, stride = SUBGROUPS * gl_NumWorkGroups.x;
    load_quarters(0);
    FOR_UNROLLED(uint s = 0; s < STEPS; s++)
        load_step(s, pair, 0);
    float gain = quantize_all();

    for (; pair < pairs; pair += stride) {
        vec2 sums = vec2(0), prepared = prepare(pair);
        for (uint first = 0; first < blocks; first += STEPS * LANES) {
            bool more = first + STEPS * LANES < blocks;
            FOR_UNROLLED(uint s = 0; s < STEPS; s++) {
                uint b = first + s * LANES + LANE;
                if (b < blocks) {
                    ivec4 low = quantized[0][b], high = quantized[1][b];
                    vec2 scale = scales[b];
                    sums += vec2(dot_block(held[s][0], low, high, scale), dot_block(held[s][1], low, high, scale));
                }
                /* At once, so that the subgroup always has loads in flight. */
                load_step(s, more ? pair : pair + stride, more ? first + STEPS * LANES : 0);
            }
        }
        sums = subgroupAdd(sums);
        if (subgroupElect())
            finish(pair, sums * gain, prepared);
    }
}
