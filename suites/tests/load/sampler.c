#include "model/text/sampler.h"

#include <math.h>

#include "support.h"

static int32_t pick(sampler *s, const float *logits)
{
    float copy[4];
    memcpy(copy, logits, sizeof copy);
    return sampler_pick(s, copy);
}

static const struct {
    float temperature, top_p;
    double shares[4];
} draws[] = {
    {0, 0.9F, {0, 1, 0, 0}},
    {1, 1, {0.1, 0.4, 0.2, 0.3}},
    {1, 0.6F, {0, 4.0 / 7, 0, 3.0 / 7}},
    {1, 0.01F, {0, 1, 0, 0}},
    {0.5F, 0, {1.0 / 30, 16.0 / 30, 4.0 / 30, 9.0 / 30}},
};

START_TEST(tokens_come_in_their_shares)
{
    enum { DRAWS = 20000 };
    g_autofree sampler *s = sampler_new(4, draws[_i].temperature, draws[_i].top_p, (uint64_t)_i - 1);
    double counts[4] = {0};
    for (int i = 0; i < DRAWS; i++)
        counts[pick(s, (float[]){logf(1), logf(4), logf(2), logf(3)})]++;
    for (size_t i = 0; i < 4; i++) {
        double share = draws[_i].shares[i];
        ck_assert_double_le(fabs(counts[i] / DRAWS - share), 5 * sqrt(share * (1 - share) / DRAWS));
    }
}

START_TEST(any_logits_give_a_token)
{
    g_autofree sampler *s = sampler_new(4, draws[_i].temperature, draws[_i].top_p, 1);
    ck_assert_int_eq(pick(s, (float[]){NAN, NAN, NAN, NAN}), 0);
    ck_assert_int_eq(pick(s, (float[]){NAN, -INFINITY, -5, NAN}), 2);
    ck_assert_int_eq(pick(s, (float[]){0, INFINITY, 0, INFINITY}), 1);
    ck_assert_int_eq(pick(s, (float[]){-3e38F, 0, 0, 3e38F}), 3);
    ck_assert_uint_lt((size_t)pick(s, (float[]){1, 1, 1, 1}), 4);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, tokens_come_in_their_shares, 0, G_N_ELEMENTS(draws));
    tcase_add_loop_test(tests, any_logits_give_a_token, 0, G_N_ELEMENTS(draws));
}
