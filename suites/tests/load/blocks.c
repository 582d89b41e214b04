/* Blocks worked out from the formats' layouts. suites/peers compares random ones with the ggml library. */
#include <math.h>

#include "base/rng.h"
#include "models.h"

static const struct {
    ref_type type;
    struct {
        uint8_t at, byte;
    } bytes[10]; /* the rest is 0; 0x3800 is 0.5 in f16, and 0x4000 is 2 */
    size_t index;
    double value;
} known[] = {
    {REF_Q4_0, {{1, 0x38}, {5, 0xF1}}, 3, 0.5 * (1 - 8)},
    {REF_Q4_0, {{1, 0x38}, {5, 0xF1}}, 19, 0.5 * (15 - 8)},
    {REF_Q4_1, {{1, 0x38}, {3, 0x40}, {7, 0xF1}}, 19, 0.5 * 15 + 2},
    {REF_Q5_0, {{1, 0x38}, {4, 0x08}, {9, 0xF1}}, 19, 0.5 * (31 - 16)},
    {REF_Q5_0, {{1, 0x38}, {4, 0x08}, {9, 0xF1}}, 3, 0.5 * (1 - 16)},
    {REF_Q8_0, {{1, 0x38}, {33, 0x80}}, 31, 0.5 * -128},
    {REF_Q8_F32, {{3, 0x40}, {35, 0xFF}}, 31, -2},
    /* Group 1 has whole scales in bytes 5 and 9; group 5 takes their top bits, and the halves of byte 13. */
    {REF_Q4_K, {{1, 0x38}, {3, 0x40}, {5, 0x83}, {9, 0x45}, {18, 0x70}}, 34, 0.5 * 3 * 7 - 2 * 5},
    {REF_Q4_K, {{1, 0x38}, {3, 0x40}, {5, 0x83}, {9, 0x45}, {13, 0x21}, {82, 0x90}}, 162, 0.5 * 33 * 9 - 2 * 18},
    {REF_Q5_K, {{1, 0x38}, {3, 0x40}, {13, 0x21}, {18, 0x20}, {114, 0x90}}, 162, 0.5 * 1 * 25 - 2 * 2},
    {REF_Q6_K, {{209, 0x38}, {97, 0xA0}, {161, 0xC0}, {206, 0xFD}}, 225, 0.5 * -3 * (58 - 32)},
    {REF_Q6_K, {{209, 0x38}, {33, 0x05}, {129, 0x04}, {194, 7}}, 33, 0.5 * 7 * (21 - 32)},
    {REF_Q5_1, {{1, 0x38}, {3, 0x40}, {6, 0x08}, {11, 0xE1}}, 19, 0.5 * 30 + 2},
    {REF_Q5_1, {{1, 0x38}, {3, 0x40}, {6, 0x08}, {11, 0xE1}}, 3, 0.5 * 1 + 2},
    /* Value 211 is in group 13. Its pair of bits is the third in byte 19 of the second 32. */
    {REF_Q2_K, {{81, 0x38}, {83, 0x40}, {13, 0x5B}, {67, 0x20}}, 211, 0.5 * 11 * 2 - 2 * 5},
    {REF_Q3_K, {{109, 0x38}, {19, 0x40}, {83, 0x20}, {101, 0x90}, {105, 0xC0}}, 211, 0.5 * (57 - 32) * (6 - 4)},
    {REF_Q3_K, {{109, 0x38}, {33, 0x01}, {96, 0x03}}, 1, 0.5 * (3 - 32) * (1 - 4)},
    {REF_IQ4_NL, {{1, 0x38}, {5, 0xE1}}, 3, 0.5 * -104},
    {REF_IQ4_NL, {{1, 0x38}, {5, 0xE1}}, 19, 0.5 * 89},
    {REF_IQ4_XS, {{1, 0x38}, {3, 0x0C}, {6, 0x70}, {91, 0xA0}}, 179, 0.5 * (55 - 32) * 25},
    {REF_MXFP4, {{0, 129}, {4, 0xF3}}, 3, 4 * 1.5},
    {REF_MXFP4, {{0, 129}, {4, 0xF3}}, 19, 4 * -6},
    {REF_MXFP4, {{1, 0x01}}, 0, 0x1p-127 * 0.5},
    {REF_MXFP4, {{0, 255}, {1, 0x01}}, 0, 0x1p128 * 0.5},
    {REF_FP8_F32, {{3, 0x40}, {131, 0xFE}}, 127, 2 * -448},
    {REF_FP8_F32, {{3, 0x40}, {9, 0x3B}}, 5, 2 * 1.375},
    {REF_FP8_F32, {{3, 0x40}, {9, 0x07}}, 5, 2 * 7 * 0x1p-9},
};

START_TEST(a_known_block_gives_its_value)
{
    uint8_t block[REF_LARGEST_BLOCK] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(known[_i].bytes); i++)
        block[known[_i].bytes[i].at] |= known[_i].bytes[i].byte;
    double values[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
    ref_formats[known[_i].type].decode(block, 1, values, magnitudes);
    ck_assert_double_eq(values[known[_i].index], known[_i].value);
    for (size_t i = 0; i < ref_formats[known[_i].type].block_values; i++)
        ck_assert_double_le(fabs(values[i]), magnitudes[i]);
}

START_TEST(e4m3_rises_to_448_and_ends_in_nan)
{
    for (uint8_t bits = 1; bits < 0x7F; bits++) {
        ck_assert_double_gt(ref_e4m3(bits), ref_e4m3(bits - 1));
        ck_assert_double_eq(ref_e4m3(bits | 0x80), -ref_e4m3(bits));
    }
    ck_assert_double_eq(ref_e4m3(8), 0x1p-6);
    ck_assert_double_nan(ref_e4m3(0x7F));
    ck_assert_double_nan(ref_e4m3(0xFF));
}

START_TEST(an_e8m0_scale_is_the_nearest_power_of_two)
{
    static const double pairs[][2] = {{1, 1}, {-1.49, 1}, {1.51, 2}, {0, 0x1p-127}, {1e300, 0x1p128}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        uint8_t bits;
        ref_store(REF_E8M0, &bits, 0, pairs[i][0]);
        ck_assert_double_eq(ref_load(REF_E8M0, &bits, 0), pairs[i][1]);
    }
}

static const ref_type encodable[] = {REF_Q4_0, REF_Q5_0, REF_Q5_1, REF_Q8_0};

START_TEST(encoding_moves_a_value_by_at_most_a_step)
{
    const ref_format *format = &ref_formats[encodable[_i]];
    rng r = {1};
    for (int exponent = -140; exponent < 10; exponent++) {
        float values[32];
        for (size_t i = 0; i < 32; i++)
            values[i] = (float)ldexp(rng_sign(&r) * rng_unit(&r), exponent);
        uint8_t block[34];
        double back[32], magnitudes[32];
        format->encode(values, 1, block);
        format->decode(block, 1, back, magnitudes);
        /* The second term is for scales that are subnormal in f16. */
        for (size_t i = 0; i < 32; i++)
            ck_assert_double_le(fabs(back[i] - values[i]),
                                ldexp(1, exponent) / format->reach + format->reach * 0x1p-25);
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_known_block_gives_its_value, 0, G_N_ELEMENTS(known));
    tcase_add_test(tests, e4m3_rises_to_448_and_ends_in_nan);
    tcase_add_test(tests, an_e8m0_scale_is_the_nearest_power_of_two);
    tcase_add_loop_test(tests, encoding_moves_a_value_by_at_most_a_step, 0, G_N_ELEMENTS(encodable));
}
