/* How numbers are stored: plain types, and the block formats of quantised weights. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Kernels and manifests see these numbers, so new types go at the end. */
typedef enum {
    REF_F32,
    REF_F16,
    REF_BF16,
    REF_I32,
    REF_I8,
    REF_Q4_0,
    REF_Q4_1,
    REF_Q5_0,
    REF_Q8_0,
    REF_Q4_K,
    REF_Q5_K,
    REF_Q6_K,
    REF_Q8_F32, /* an f32 scale, then 32 signed bytes: llama2.c's int8 weights, interleaved */
    REF_Q5_1,
    REF_Q2_K,
    REF_Q3_K,
    REF_IQ4_NL,
    REF_IQ4_XS,
    REF_MXFP4,
    REF_FP8_F32, /* an f32 scale, then 128 bytes of E4M3 */
    REF_TYPE_COUNT,

    /* No operand has this type, only a block's scale: the byte e is 2^(e - 127). As in ggml, 255 is no exception. */
    REF_E8M0 = REF_TYPE_COUNT,
} ref_type;

enum { REF_LARGEST_BLOCK = 256 };

typedef struct {
    size_t block_values, block_bytes; /* a plain type's block is one value */

    /* Decodes `blocks` blocks, exactly. `magnitudes` gets each value's size as any legal factoring sees it: the sum
     * of its parts' magnitudes, such as |d| (8 + q) for Q4_0's d (q - 8). */
    void (*decode)(const uint8_t *data, size_t blocks, double *values, double *magnitudes);

    /* Rounds to nearest. NULL for a format that is only ever read. */
    void (*encode)(const float *values, size_t blocks, uint8_t *data);

    /* Where a block keeps its floating-point scales. Any bits are valid in the rest of it, but for E4M3's NaN. */
    size_t n_scales, scale_at[2];
    ref_type scale_type;
    double reach; /* about the largest value of a block whose scales are 1 */
} ref_format;

extern const ref_format ref_formats[REF_E8M0 + 1];
extern const char *const ref_type_names[REF_TYPE_COUNT + 1]; /* "f32", "q4_k", ..., NULL */

/* The size of `count` values, which fill whole blocks. */
static inline uint64_t ref_bytes(ref_type type, uint64_t count)
{
    return count / ref_formats[type].block_values * ref_formats[type].block_bytes;
}

/* One value of a plain type, at any alignment. Stores round to nearest, ties to even. E8M0 drops the sign, and
 * stops at the ends of its range. */
double ref_load(ref_type type, const void *data, size_t index);
void ref_store(ref_type type, void *data, size_t index, double value);

/* The 8-bit float with a sign, 4 bits of exponent and 3 of fraction. It has no infinity; 0x7F and 0xFF are NaN. */
double ref_e4m3(uint8_t bits);

/* What the nibbles of IQ4_NL and IQ4_XS stand for, and twice what those of MXFP4 do. */
extern const int8_t ref_iq4_levels[16], ref_doubled_e2m1[16];

/* The distance between neighbouring values of a plain type, around `value`. */
double ref_spacing(ref_type type, double value);
