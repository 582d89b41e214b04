#include "reference/blocks.h"

#include <math.h>
#include <stdlib.h>

/* Every format's weight is scale * (q - zero) - minimum. A kernel may sum the three parts apart. */
typedef struct {
    double scale;
    int q, zero;
    double minimum;
} weight;

#define DECODER(name, type)                                                                                            \
    void ref_decode_##name(const uint8_t *data, size_t blocks, double *values, double *magnitudes)                     \
    {                                                                                                                  \
        const ref_format *format = &ref_formats[type];                                                                 \
        for (size_t b = 0; b < blocks; b++, data += format->block_bytes) {                                             \
            double scales[2] = {0};                                                                                    \
            for (size_t s = 0; s < format->n_scales; s++)                                                              \
                scales[s] = ref_load(format->scale_type, data + format->scale_at[s], 0);                               \
            for (size_t j = 0; j < format->block_values; j++) {                                                        \
                weight w = name(data, scales, j);                                                                      \
                *values++ = w.scale * (w.q - w.zero) - w.minimum;                                                      \
                *magnitudes++ = fabs(w.scale) * (abs(w.q) + w.zero) + fabs(w.minimum);                                 \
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
    return (weight){d[0], nibble(block + 2, j), 8};
}

/* d, m, 16 bytes */
static weight q4_1(const uint8_t *block, const double *d, size_t j)
{
    return (weight){d[0], nibble(block + 4, j), 0, -d[1]};
}

/* d, 32 fifth bits, 16 bytes */
static weight q5_0(const uint8_t *block, const double *d, size_t j)
{
    return (weight){d[0], nibble(block + 6, j) | (block[2 + j / 8] >> j % 8 & 1) << 4, 16};
}

/* d, 32 signed bytes */
static weight q8_0(const uint8_t *block, const double *d, size_t j)
{
    return (weight){d[0], (int8_t)block[2 + j]};
}

static weight q8_f32(const uint8_t *block, const double *d, size_t j)
{
    return (weight){d[0], (int8_t)block[4 + j]};
}

/* Q4_K and Q5_K give each group of 32 a 6-bit scale and a 6-bit minimum, in the 12 bytes after d and dmin. */
static weight k_quant(const uint8_t *block, const double *d, size_t group, int q)
{
    const uint8_t *six = block + 4;
    int scale = group < 4 ? six[group] & 63 : (six[group + 4] & 15) | six[group - 4] >> 6 << 4;
    int minimum = group < 4 ? six[group + 4] & 63 : six[group + 4] >> 4 | six[group] >> 6 << 4;
    return (weight){d[0] * scale, q, 0, d[1] * minimum};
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

/* 128 bytes of low halves, 64 of high pairs of bits, a signed scale for each 16 values, d */
static weight q6_k(const uint8_t *block, const double *d, size_t j)
{
    size_t half = j / 128, quarter = j % 128 / 32;
    int low = block[half * 64 + j % 64] >> (quarter / 2 * 4) & 15;
    int high = block[128 + half * 32 + j % 32] >> (quarter * 2) & 3;
    return (weight){d[0] * (int8_t)block[192 + j / 16], low | high << 4, 32};
}

DECODER(q4_0, REF_Q4_0)
DECODER(q4_1, REF_Q4_1)
DECODER(q5_0, REF_Q5_0)
DECODER(q8_0, REF_Q8_0)
DECODER(q8_f32, REF_Q8_F32)
DECODER(q4_k, REF_Q4_K)
DECODER(q5_k, REF_Q5_K)
DECODER(q6_k, REF_Q6_K)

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
void ref_encode_q4_0(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 18) {
        float d = extreme(values) / -8, inverse = invert(d);
        ref_store(REF_F16, data, 0, d);
        for (size_t j = 0; j < 16; j++) {
            int low = (int)fminf(values[j] * inverse + 8.5F, 15),
                high = (int)fminf(values[j + 16] * inverse + 8.5F, 15);
            data[2 + j] = (uint8_t)(low | high << 4);
        }
    }
}

void ref_encode_q8_0(const float *values, size_t blocks, uint8_t *data)
{
    for (size_t b = 0; b < blocks; b++, values += 32, data += 34) {
        float d = fabsf(extreme(values)) / 127, inverse = invert(d);
        ref_store(REF_F16, data, 0, d);
        for (size_t j = 0; j < 32; j++)
            ref_store(REF_I8, data + 2, j, roundf(values[j] * inverse));
    }
}
