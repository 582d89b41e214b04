/* The table of formats, with their decoders and encoders. */
#include "reference/format.h"

#include <math.h>
#include <string.h>

/* Every format's weight is scale * (q - zero) - minimum. A kernel may sum the three parts apart. */
typedef struct {
    double scale, q, zero, minimum;
} weight;

#define DECODER(name, type)                                                                                            \
    static void decode_##name(const uint8_t *data, size_t blocks, double *values, double *magnitudes)                  \
    {                                                                                                                  \
        const ref_format *format = &ref_formats[type];                                                                 \
        for (size_t b = 0; b < blocks; b++, data += format->block_bytes) {                                             \
            double scales[2] = {0};                                                                                    \
            for (size_t s = 0; s < format->n_scales; s++)                                                              \
                scales[s] = ref_load(format->scale_type, data + format->scale_at[s], 0);                               \
            for (size_t j = 0; j < format->block_values; j++) {                                                        \
                weight w = name(data, scales, j);                                                                      \
                *values++ = w.scale * (w.q - w.zero) - w.minimum;                                                      \
                *magnitudes++ = fabs(w.scale) * (fabs(w.q) + w.zero) + fabs(w.minimum);                                \
            }                                                                                                          \
        }                                                                                                              \
    }

/* Of 16 bytes, the low halves are values 0 to 15 and the high halves 16 to 31. */
static int nibble(const uint8_t *bytes, size_t j)
{
    return bytes[j % 16] >> (j / 16 * 4) & 15;
}

/* d, 16 bytes */
static weight q4_0(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = nibble(block + 2, j), .zero = 8};
}

/* d, m, 16 bytes */
static weight q4_1(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = nibble(block + 4, j), .minimum = -d[1]};
}

/* 32 fifth bits, then 16 bytes of nibbles. */
static int five_bits(const uint8_t *bytes, size_t j)
{
    return nibble(bytes + 4, j) | (bytes[j / 8] >> j % 8 & 1) << 4;
}

/* d, 32 fifth bits, 16 bytes */
static weight q5_0(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = five_bits(block + 2, j), .zero = 16};
}

/* d, m, 32 fifth bits, 16 bytes */
static weight q5_1(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = five_bits(block + 4, j), .minimum = -d[1]};
}

/* d, 32 signed bytes */
static weight q8_0(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = (int8_t)block[2 + j]};
}

static weight q8_f32(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = (int8_t)block[4 + j]};
}

/* Q4_K and Q5_K give each group of 32 a 6-bit scale and a 6-bit minimum, in the 12 bytes after d and dmin. */
static weight k_quant(const uint8_t *block, const double *d, size_t group, int q)
{
    const uint8_t *six = block + 4;
    int scale = group < 4 ? six[group] & 63 : (six[group + 4] & 15) | six[group - 4] >> 6 << 4;
    int minimum = group < 4 ? six[group + 4] & 63 : six[group + 4] >> 4 | six[group] >> 6 << 4;
    return (weight){.scale = d[0] * scale, .q = q, .minimum = d[1] * minimum};
}

/* Each 32 bytes hold two groups, the first in the low halves. */
static int k_nibble(const uint8_t *bytes, size_t j)
{
    return bytes[j / 64 * 32 + j % 32] >> (j / 32 % 2 * 4) & 15;
}

/* d, dmin, 12 bytes of scales, 128 bytes */
static weight q4_k(const uint8_t *block, const double *d, size_t j)
{
    return k_quant(block, d, j / 32, k_nibble(block + 16, j));
}

/* d, dmin, 12 bytes of scales, 32 bytes of fifth bits, 128 bytes */
static weight q5_k(const uint8_t *block, const double *d, size_t j)
{
    return k_quant(block, d, j / 32, k_nibble(block + 48, j) | (block[16 + j % 32] >> j / 32 & 1) << 4);
}

/* Each 32 bytes hold 128 pairs of bits: the first 32 in their lowest bits, and so on. */
static int bit_pair(const uint8_t *bytes, size_t j)
{
    return bytes[j / 128 * 32 + j % 32] >> (j / 32 % 4 * 2) & 3;
}

/* 128 bytes of low halves, 64 of high pairs of bits, a signed scale for each 16 values, d */
static weight q6_k(const uint8_t *block, const double *d, size_t j)
{
    size_t half = j / 128, quarter = j % 128 / 32;
    int low = block[half * 64 + j % 64] >> (quarter / 2 * 4) & 15;
    int high = bit_pair(block + 128, j);
    return (weight){.scale = d[0] * (int8_t)block[192 + j / 16], .q = low | high << 4, .zero = 32};
}

/* A byte for each 16 values, with a scale below a minimum; 64 bytes, d, dmin */
static weight q2_k(const uint8_t *block, const double *d, size_t j)
{
    int scale = block[j / 16] & 15, minimum = block[j / 16] >> 4;
    return (weight){.scale = d[0] * scale, .q = bit_pair(block + 16, j), .minimum = d[1] * minimum};
}

/* 32 bytes of third bits, 64 bytes, a 6-bit scale for each 16 values (8 bytes of low halves, 4 of high pairs), d */
static weight q3_k(const uint8_t *block, const double *d, size_t j)
{
    size_t group = j / 16;
    int low = block[96 + group % 8] >> (group / 8 * 4) & 15, high = block[104 + group % 4] >> (group / 4 * 2) & 3;
    int q = bit_pair(block + 32, j) | (block[j % 32] >> j / 32 & 1) << 2;
    return (weight){.scale = d[0] * ((low | high << 4) - 32), .q = q, .zero = 4};
}

const int8_t ref_iq4_levels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

/* d, 16 bytes */
static weight iq4_nl(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = ref_iq4_levels[nibble(block + 2, j)]};
}

/* d, a 6-bit scale for each 32 values (2 bytes of high pairs, 4 of low halves), 16 bytes for each 32 values */
static weight iq4_xs(const uint8_t *block, const double *d, size_t j)
{
    size_t group = j / 32;
    int low = block[4 + group / 2] >> (group % 2 * 4) & 15, high = block[2 + group / 4] >> (group % 4 * 2) & 3;
    double q = ref_iq4_levels[nibble(block + 8 + 16 * group, j % 32)];
    return (weight){.scale = d[0] * ((low | high << 4) - 32), .q = q};
}

const int8_t ref_doubled_e2m1[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/* d as E8M0, 16 bytes of E2M1 floats */
static weight mxfp4(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0] / 2, .q = ref_doubled_e2m1[nibble(block + 1, j)]};
}

/* d, 128 bytes */
static weight fp8_f32(const uint8_t *block, const double *d, size_t j)
{
    return (weight){.scale = d[0], .q = ref_e4m3(block[4 + j])};
}

DECODER(q4_0, REF_Q4_0)
DECODER(q4_1, REF_Q4_1)
DECODER(q5_0, REF_Q5_0)
DECODER(q8_0, REF_Q8_0)
DECODER(q8_f32, REF_Q8_F32)
DECODER(q4_k, REF_Q4_K)
DECODER(q5_k, REF_Q5_K)
DECODER(q6_k, REF_Q6_K)
DECODER(q5_1, REF_Q5_1)
DECODER(q2_k, REF_Q2_K)
DECODER(q3_k, REF_Q3_K)
DECODER(iq4_nl, REF_IQ4_NL)
DECODER(iq4_xs, REF_IQ4_XS)
DECODER(mxfp4, REF_MXFP4)
DECODER(fp8_f32, REF_FP8_F32)

/* The value of the largest magnitude among 32. */
static float extreme(const float *values)
{
    float found = 0;
    for (size_t j = 0; j < 32; j++)
        if (fabsf(values[j]) > fabsf(found))
            found = values[j];
    return found;
}

/* A scale too small to invert is 0 in f16 anyway. */
static float invert(float d)
{
    return isnormal(d) ? 1 / d : 0;
}

/* The extreme value becomes -8, the end of the range that has no opposite. */
static void encode_q4_0(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 18) {
        float d = extreme(values) / -8, inverse = invert(d);
        ref_store(REF_F16, data, 0, d);
        for (size_t j = 0; j < 16; j++) {
            int low = (int)fminf(values[j] * inverse + 8.5F, 15);
            int high = (int)fminf(values[j + 16] * inverse + 8.5F, 15);
            data[2 + j] = (uint8_t)(low | high << 4);
        }
    }
}

/* Stores d and m, which span 32 values in `steps` steps, and finds the step of each. */
static void span(const float *values, float steps, uint8_t *block, int *q)
{
    float least = values[0], most = values[0];
    for (size_t j = 1; j < 32; j++) {
        least = fminf(least, values[j]);
        most = fmaxf(most, values[j]);
    }
    float d = (most - least) / steps, inverse = invert(d);
    ref_store(REF_F16, block, 0, d);
    ref_store(REF_F16, block, 1, least);
    for (size_t j = 0; j < 32; j++)
        q[j] = (int)fminf((values[j] - least) * inverse + 0.5F, steps);
}

static void encode_q4_1(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 20) {
        int q[32];
        span(values, 15, data, q);
        for (size_t j = 0; j < 16; j++)
            data[4 + j] = (uint8_t)(q[j] | q[j + 16] << 4);
    }
}

static void store_five_bits(const int *q, uint8_t *bytes)
{
    memset(bytes, 0, 20);
    for (size_t j = 0; j < 32; j++) {
        bytes[j / 8] |= (uint8_t)(q[j] >> 4 << j % 8);
        bytes[4 + j % 16] |= (uint8_t)((q[j] & 15) << (j / 16 * 4));
    }
}

static void encode_q5_0(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 22) {
        float d = extreme(values) / -16, inverse = invert(d);
        ref_store(REF_F16, data, 0, d);
        int q[32];
        for (size_t j = 0; j < 32; j++)
            q[j] = (int)fminf(values[j] * inverse + 16.5F, 31);
        store_five_bits(q, data + 2);
    }
}

static void encode_q5_1(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 24) {
        int q[32];
        span(values, 31, data, q);
        store_five_bits(q, data + 4);
    }
}

static void encode_q8_0(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 34) {
        float d = fabsf(extreme(values)) / 127, inverse = invert(d);
        ref_store(REF_F16, data, 0, d);
        for (size_t j = 0; j < 32; j++)
            ref_store(REF_I8, data + 2, j, roundf(values[j] * inverse));
    }
}

#define PLAIN_CODEC(name, type)                                                                                        \
    static void decode_##name(const uint8_t *data, size_t count, double *values, double *magnitudes)                   \
    {                                                                                                                  \
        for (size_t i = 0; i < count; i++) {                                                                           \
            values[i] = ref_load(type, data, i);                                                                       \
            magnitudes[i] = fabs(values[i]);                                                                           \
        }                                                                                                              \
    }                                                                                                                  \
    static void encode_##name(const float *values, size_t count, uint8_t *data)                                        \
    {                                                                                                                  \
        for (size_t i = 0; i < count; i++)                                                                             \
            ref_store(type, data, i, values[i]);                                                                       \
    }

PLAIN_CODEC(f32, REF_F32)
PLAIN_CODEC(f16, REF_F16)
PLAIN_CODEC(bf16, REF_BF16)
PLAIN_CODEC(i32, REF_I32)
PLAIN_CODEC(i8, REF_I8)

/* clang-format off */
const ref_format ref_formats[] = {
    [REF_F32] = {.block_values = 1, .block_bytes = 4, .decode = decode_f32, .encode = encode_f32},
    [REF_F16] = {.block_values = 1, .block_bytes = 2, .decode = decode_f16, .encode = encode_f16},
    [REF_BF16] = {.block_values = 1, .block_bytes = 2, .decode = decode_bf16, .encode = encode_bf16},
    [REF_I32] = {.block_values = 1, .block_bytes = 4, .decode = decode_i32, .encode = encode_i32},
    [REF_I8] = {.block_values = 1, .block_bytes = 1, .decode = decode_i8, .encode = encode_i8},
    [REF_Q4_0] = {.block_values = 32, .block_bytes = 18, .decode = decode_q4_0, .encode = encode_q4_0,
                  .n_scales = 1, .scale_at = {0}, .scale_type = REF_F16, .reach = 8},
    [REF_Q4_1] = {.block_values = 32, .block_bytes = 20, .decode = decode_q4_1, .encode = encode_q4_1,
                  .n_scales = 2, .scale_at = {0, 2}, .scale_type = REF_F16, .reach = 16},
    [REF_Q5_0] = {.block_values = 32, .block_bytes = 22, .decode = decode_q5_0, .encode = encode_q5_0,
                  .n_scales = 1, .scale_at = {0}, .scale_type = REF_F16, .reach = 16},
    [REF_Q8_0] = {.block_values = 32, .block_bytes = 34, .decode = decode_q8_0, .encode = encode_q8_0,
                  .n_scales = 1, .scale_at = {0}, .scale_type = REF_F16, .reach = 128},
    [REF_Q4_K] = {.block_values = 256, .block_bytes = 144, .decode = decode_q4_k,
                  .n_scales = 2, .scale_at = {0, 2}, .scale_type = REF_F16, .reach = 512},
    [REF_Q5_K] = {.block_values = 256, .block_bytes = 176, .decode = decode_q5_k,
                  .n_scales = 2, .scale_at = {0, 2}, .scale_type = REF_F16, .reach = 1024},
    [REF_Q6_K] = {.block_values = 256, .block_bytes = 210, .decode = decode_q6_k,
                  .n_scales = 1, .scale_at = {208}, .scale_type = REF_F16, .reach = 2048},
    [REF_Q8_F32] = {.block_values = 32, .block_bytes = 36, .decode = decode_q8_f32,
                    .n_scales = 1, .scale_at = {0}, .scale_type = REF_F32, .reach = 128},
    [REF_Q5_1] = {.block_values = 32, .block_bytes = 24, .decode = decode_q5_1, .encode = encode_q5_1,
                  .n_scales = 2, .scale_at = {0, 2}, .scale_type = REF_F16, .reach = 32},
    [REF_Q2_K] = {.block_values = 256, .block_bytes = 84, .decode = decode_q2_k,
                  .n_scales = 2, .scale_at = {80, 82}, .scale_type = REF_F16, .reach = 32},
    [REF_Q3_K] = {.block_values = 256, .block_bytes = 110, .decode = decode_q3_k,
                  .n_scales = 1, .scale_at = {108}, .scale_type = REF_F16, .reach = 64},
    [REF_IQ4_NL] = {.block_values = 32, .block_bytes = 18, .decode = decode_iq4_nl,
                    .n_scales = 1, .scale_at = {0}, .scale_type = REF_F16, .reach = 128},
    [REF_IQ4_XS] = {.block_values = 256, .block_bytes = 136, .decode = decode_iq4_xs,
                    .n_scales = 1, .scale_at = {0}, .scale_type = REF_F16, .reach = 2048},
    [REF_MXFP4] = {.block_values = 32, .block_bytes = 17, .decode = decode_mxfp4,
                   .n_scales = 1, .scale_at = {0}, .scale_type = REF_E8M0, .reach = 6},
    [REF_FP8_F32] = {.block_values = 128, .block_bytes = 132, .decode = decode_fp8_f32,
                     .n_scales = 1, .scale_at = {0}, .scale_type = REF_F32, .reach = 448},
    [REF_E8M0] = {.block_values = 1, .block_bytes = 1},
};
/* clang-format on */
