/* reference/blocks.c says what each format's bytes mean. */
#include "reference/fast/unpack.h"

#include <pthread.h>
#include <string.h>

#include "reference/fast/simd.h"

static float every_f16[1 << 16];
static double every_e4m3[256], every_e8m0[256];

static void list_narrow_floats(void)
{
    for (size_t bits = 0; bits < 256; bits++) {
        every_e4m3[bits] = ref_e4m3((uint8_t)bits);
        every_e8m0[bits] = ref_load(REF_E8M0, &(uint8_t){(uint8_t)bits}, 0);
    }
    for (size_t bits = 0; bits < 1 << 16; bits++)
        every_f16[bits] = (float)ref_load(REF_F16, &(uint16_t){(uint16_t)bits}, 0);
}

static SIMD_INLINE double load(ref_type type, const uint8_t *data, size_t index)
{
    if (type == REF_I8)
        return (int8_t)data[index];
    if (type == REF_E8M0)
        return every_e8m0[data[index]];
    uint16_t half = 0;
    if (type != REF_F32)
        memcpy(&half, data + 2 * index, 2);
    if (type == REF_F16)
        return every_f16[half];
    float value;
    memcpy(&value, type == REF_F32 ? (const void *)(data + 4 * index) : &(uint32_t){(uint32_t)half << 16}, 4);
    return value;
}

static SIMD_INLINE void unpack_plain(ref_type type, const uint8_t *const *rows, size_t col, size_t count, ref_panel *p)
{
    for (size_t r = 0; r < PANEL_ROWS; r += SIMD_LANES)
        for (size_t c = 0; c < count; c++) {
            doubles value = {load(type, rows[r], col + c), load(type, rows[r + 1], col + c),
                             load(type, rows[r + 2], col + c), load(type, rows[r + 3], col + c)};
            SIMD_AT(p->value[c][r]) = value;
            SIMD_AT(p->size[c][r]) = SIMD_ABS(value);
        }
}

/* Sixteen bytes, four to a word. */
typedef uint32_t words __attribute__((vector_size(16)));
typedef int32_t signed_words __attribute__((vector_size(16)));
enum { RUN = sizeof(words) };

/* The weights from j to j + 15 of a block are d * scale * (q - zero) - dmin * minimum, with a signed byte for each q.
 */
typedef struct {
    words q;
    double scale;
    int zero, minimum;
} run;

/* A field of `width` bits from each of 16 bytes. */
static SIMD_INLINE words fields(const uint8_t *bytes, size_t shift, int width)
{
    words all;
    memcpy(&all, bytes, sizeof all);
    return all >> (uint32_t)shift & 0x01010101U * ((1U << width) - 1);
}

static SIMD_INLINE run q4_0(const uint8_t *block, size_t j)
{
    return (run){.q = fields(block + 2, j / 4, 4), .scale = 1, .zero = 8};
}

static SIMD_INLINE run q4_1(const uint8_t *block, size_t j)
{
    return (run){.q = fields(block + 4, j / 4, 4), .scale = 1, .minimum = -1};
}

static SIMD_INLINE words five_bits(const uint8_t *bytes, size_t j)
{
    uint32_t low = bytes[j / 8], high = bytes[1 + j / 8];
    /* The product moves each of four bits to a byte of its own. */
    words fifth = (words){low & 15, low >> 4, high & 15, high >> 4} * 0x00204081 & 0x01010101;
    return fields(bytes + 4, j / 4, 4) | fifth << 4;
}

static SIMD_INLINE run q5_0(const uint8_t *block, size_t j)
{
    return (run){.q = five_bits(block + 2, j), .scale = 1, .zero = 16};
}

static SIMD_INLINE run q5_1(const uint8_t *block, size_t j)
{
    return (run){.q = five_bits(block + 4, j), .scale = 1, .minimum = -1};
}

static SIMD_INLINE run q8_0(const uint8_t *block, size_t j)
{
    return (run){.q = fields(block + 2 + j, 0, 8), .scale = 1};
}

static SIMD_INLINE run q8_f32(const uint8_t *block, size_t j)
{
    return (run){.q = fields(block + 4 + j, 0, 8), .scale = 1};
}

static SIMD_INLINE run k_quant(const uint8_t *block, const uint8_t *nibbles, size_t j)
{
    const uint8_t *six = block + 4;
    size_t group = j / 32;
    return (run){.q = fields(nibbles + j / 64 * 32 + j % 32, group % 2 * 4, 4),
                 .scale = group < 4 ? six[group] & 63 : (six[group + 4] & 15) | six[group - 4] >> 6 << 4,
                 .minimum = group < 4 ? six[group + 4] & 63 : six[group + 4] >> 4 | six[group] >> 6 << 4};
}

static SIMD_INLINE run q4_k(const uint8_t *block, size_t j)
{
    return k_quant(block, block + 16, j);
}

static SIMD_INLINE run q5_k(const uint8_t *block, size_t j)
{
    run r = k_quant(block, block + 48, j);
    r.q |= fields(block + 16 + j % 32, j / 32, 1) << 4;
    return r;
}

static SIMD_INLINE words bit_pairs(const uint8_t *bytes, size_t j)
{
    return fields(bytes + j / 128 * 32 + j % 32, j / 32 % 4 * 2, 2);
}

static SIMD_INLINE run q6_k(const uint8_t *block, size_t j)
{
    size_t half = j / 128, quarter = j % 128 / 32;
    words low = fields(block + half * 64 + j % 64, quarter / 2 * 4, 4);
    words high = bit_pairs(block + 128, j);
    return (run){.q = low | high << 4, .scale = (int8_t)block[192 + j / 16], .zero = 32};
}

static SIMD_INLINE run q2_k(const uint8_t *block, size_t j)
{
    return (run){.q = bit_pairs(block + 16, j), .scale = block[j / 16] & 15, .minimum = block[j / 16] >> 4};
}

static SIMD_INLINE run q3_k(const uint8_t *block, size_t j)
{
    size_t group = j / 16;
    int low = block[96 + group % 8] >> (group / 8 * 4) & 15, high = block[104 + group % 4] >> (group / 4 * 2) & 3;
    words q = bit_pairs(block + 32, j) | fields(block + j % 32, j / 32, 1) << 2;
    return (run){.q = q, .scale = (low | high << 4) - 32, .zero = 4};
}

/* What the low (j = 0) or the high (j = 16) halves of 16 bytes stand for. */
static SIMD_INLINE words look_up(const int8_t *levels, const uint8_t *bytes, size_t j)
{
    int8_t found[RUN];
    SIMD_UNROLL
    for (size_t i = 0; i < RUN; i++)
        found[i] = levels[bytes[i] >> j / 4 & 15];
    return fields((const uint8_t *)found, 0, 8);
}

static SIMD_INLINE run iq4_nl(const uint8_t *block, size_t j)
{
    return (run){.q = look_up(ref_iq4_levels, block + 2, j), .scale = 1};
}

static SIMD_INLINE run iq4_xs(const uint8_t *block, size_t j)
{
    size_t group = j / 32;
    int low = block[4 + group / 2] >> (group % 2 * 4) & 15, high = block[2 + group / 4] >> (group % 4 * 2) & 3;
    return (run){.q = look_up(ref_iq4_levels, block + 8 + 16 * group, j % 32), .scale = (low | high << 4) - 32};
}

static SIMD_INLINE run mxfp4(const uint8_t *block, size_t j)
{
    return (run){.q = look_up(ref_doubled_e2m1, block + 1, j), .scale = 0.5};
}

/* Writes a run of each of four rows, from `row` and `col` of the panel on. `dmin` is NULL if the format has none. */
static SIMD_INLINE void spread_runs(const run *runs, const doubles *d, const doubles *dmin, size_t row, size_t col,
                                    ref_panel *p)
{
    doubles scale = *d * (doubles){runs[0].scale, runs[1].scale, runs[2].scale, runs[3].scale}, minimum = {0};
    if (dmin)
        minimum = *dmin * (doubles){runs[0].minimum, runs[1].minimum, runs[2].minimum, runs[3].minimum};
    double zero = runs[0].zero;
    SIMD_UNROLL
    for (size_t i = 0; i < RUN; i++) {
        words word = {runs[0].q[i / 4], runs[1].q[i / 4], runs[2].q[i / 4], runs[3].q[i / 4]};
        signed_words byte = (signed_words)(word << (uint32_t)(24 - i % 4 * 8)) >> 24;
        doubles q = {byte[0], byte[1], byte[2], byte[3]};
        /* A format with a zero point has no negative q. */
        doubles size = SIMD_ABS(scale) * (zero > 0 ? q + zero : SIMD_ABS(q));
        SIMD_AT(p->value[col + i][row]) = scale * (q - zero) - minimum;
        SIMD_AT(p->size[col + i][row]) = dmin ? size + SIMD_ABS(minimum) : size;
    }
}

static SIMD_INLINE void load_scales(const ref_format *format, size_t which, const uint8_t *const *rows, size_t offset,
                                    doubles *scales)
{
    size_t at = offset + format->scale_at[which];
    ref_type type = format->scale_type;
    *scales = (doubles){load(type, rows[0] + at, 0), load(type, rows[1] + at, 0), load(type, rows[2] + at, 0),
                        load(type, rows[3] + at, 0)};
}

#define UNPACK_BLOCKS(name, type, block_values, has_minimum)                                                           \
    static SIMD_CLONES void unpack_##name(const uint8_t *const *rows, size_t col, size_t count, ref_panel *p)          \
    {                                                                                                                  \
        size_t at = col / (block_values)*ref_formats[type].block_bytes, first = col % (block_values);                  \
        for (size_t r = 0; r < PANEL_ROWS; r += SIMD_LANES) {                                                          \
            doubles d, dmin;                                                                                           \
            load_scales(&ref_formats[type], 0, rows + r, at, &d);                                                      \
            if (has_minimum)                                                                                           \
                load_scales(&ref_formats[type], 1, rows + r, at, &dmin);                                               \
            for (size_t c = 0; c < count; c += RUN) {                                                                  \
                const run runs[] = {name(rows[r] + at, first + c), name(rows[r + 1] + at, first + c),                  \
                                    name(rows[r + 2] + at, first + c), name(rows[r + 3] + at, first + c)};             \
                spread_runs(runs, &d, (has_minimum) ? &dmin : NULL, r, c, p);                                          \
            }                                                                                                          \
        }                                                                                                              \
    }

/* Its weights are no multiples of a byte, so it has no runs. */
static SIMD_CLONES void unpack_fp8_f32(const uint8_t *const *rows, size_t col, size_t count, ref_panel *p)
{
    const ref_format *format = &ref_formats[REF_FP8_F32];
    size_t block = ref_bytes(REF_FP8_F32, col), first = block + sizeof(float) + col % format->block_values;
    for (size_t r = 0; r < PANEL_ROWS; r += SIMD_LANES) {
        doubles d;
        load_scales(format, 0, rows + r, block, &d);
        for (size_t c = 0, at = first; c < count; c++, at++) {
            doubles q = {every_e4m3[rows[r][at]], every_e4m3[rows[r + 1][at]], every_e4m3[rows[r + 2][at]],
                         every_e4m3[rows[r + 3][at]]};
            SIMD_AT(p->value[c][r]) = d * q;
            SIMD_AT(p->size[c][r]) = SIMD_ABS(d * q);
        }
    }
}

#define UNPACK_PLAIN(name, type)                                                                                       \
    static SIMD_CLONES void unpack_##name(const uint8_t *const *rows, size_t col, size_t count, ref_panel *p)          \
    {                                                                                                                  \
        unpack_plain(type, rows, col, count, p);                                                                       \
    }

UNPACK_PLAIN(f32, REF_F32)
UNPACK_PLAIN(f16, REF_F16)
UNPACK_PLAIN(bf16, REF_BF16)
UNPACK_PLAIN(i8, REF_I8)
UNPACK_BLOCKS(q4_0, REF_Q4_0, 32, false)
UNPACK_BLOCKS(q4_1, REF_Q4_1, 32, true)
UNPACK_BLOCKS(q5_0, REF_Q5_0, 32, false)
UNPACK_BLOCKS(q8_0, REF_Q8_0, 32, false)
UNPACK_BLOCKS(q8_f32, REF_Q8_F32, 32, false)
UNPACK_BLOCKS(q4_k, REF_Q4_K, 256, true)
UNPACK_BLOCKS(q5_k, REF_Q5_K, 256, true)
UNPACK_BLOCKS(q6_k, REF_Q6_K, 256, false)
UNPACK_BLOCKS(q5_1, REF_Q5_1, 32, true)
UNPACK_BLOCKS(q2_k, REF_Q2_K, 256, true)
UNPACK_BLOCKS(q3_k, REF_Q3_K, 256, false)
UNPACK_BLOCKS(iq4_nl, REF_IQ4_NL, 32, false)
UNPACK_BLOCKS(iq4_xs, REF_IQ4_XS, 256, false)
UNPACK_BLOCKS(mxfp4, REF_MXFP4, 32, false)

ref_unpacker *ref_unpacker_for(ref_type type)
{
    static ref_unpacker *const unpackers[REF_TYPE_COUNT] = {
        [REF_F32] = unpack_f32,         [REF_F16] = unpack_f16,       [REF_BF16] = unpack_bf16,
        [REF_I8] = unpack_i8,           [REF_Q4_0] = unpack_q4_0,     [REF_Q4_1] = unpack_q4_1,
        [REF_Q5_0] = unpack_q5_0,       [REF_Q8_0] = unpack_q8_0,     [REF_Q4_K] = unpack_q4_k,
        [REF_Q5_K] = unpack_q5_k,       [REF_Q6_K] = unpack_q6_k,     [REF_Q8_F32] = unpack_q8_f32,
        [REF_Q5_1] = unpack_q5_1,       [REF_Q2_K] = unpack_q2_k,     [REF_Q3_K] = unpack_q3_k,
        [REF_IQ4_NL] = unpack_iq4_nl,   [REF_IQ4_XS] = unpack_iq4_xs, [REF_MXFP4] = unpack_mxfp4,
        [REF_FP8_F32] = unpack_fp8_f32,
    };
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_narrow_floats);
    return unpackers[type];
}
