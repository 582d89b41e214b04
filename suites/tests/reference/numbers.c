/* The 16-bit types, and RoPE's table, against MPFR. */
#include "machine.h"
#include "op/ops/rope.h"
#include "support.h"

static const struct {
    ref_type type;
    int fraction, bias;
} narrow[] = {{REF_F16, 10, 15}, {REF_BF16, 7, 127}};

/* By IEEE 754's definition, which here runs on into the exponent of the infinities. */
static double magnitude_of(int which, unsigned bits)
{
    int fraction = narrow[which].fraction, exponent = (int)(bits >> fraction);
    MPFR_DECL_INIT(x, 53);
    mpfr_set_ui_2exp(x, bits % (1U << fraction) + (exponent ? 1U << fraction : 0),
                     MAX(exponent, 1) - narrow[which].bias - fraction, MPFR_RNDN);
    return mpfr_get_d(x, MPFR_RNDN);
}

static unsigned infinity_of(int which)
{
    return (2U * narrow[which].bias + 1) << narrow[which].fraction;
}

static unsigned stored(int which, double value)
{
    uint16_t bits = 0;
    ref_store(narrow[which].type, &bits, 0, value);
    return bits;
}

START_TEST(every_bit_pattern_loads_as_its_value)
{
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        unsigned size = bits & 0x7FFF;
        double got = ref_load(narrow[_i].type, &(uint16_t){(uint16_t)bits}, 0);
        double want = size < infinity_of(_i) ? magnitude_of(_i, size) : INFINITY;
        bool right = size > infinity_of(_i) ? isnan(got) : fabs(got) == want && !signbit(got) == (bits == size);
        if (!right)
            ck_abort_msg("%04x loads as %a", bits, got);
    }
}

START_TEST(stores_round_to_nearest_and_ties_to_even_between_all_neighbours)
{
    for (unsigned bits = 0; bits < infinity_of(_i); bits++)
        for (unsigned sign = 0; sign <= 0x8000; sign += 0x8000) {
            double side = sign ? -1 : 1, low = side * magnitude_of(_i, bits), high = side * magnitude_of(_i, bits + 1);
            double middle = (low + high) / 2;
            unsigned own = sign | bits;
            if (stored(_i, low) != own || stored(_i, nextafter(middle, low)) != own ||
                stored(_i, middle) != own + bits % 2 || stored(_i, nextafter(middle, high)) != own + 1 ||
                ref_spacing(narrow[_i].type, low) != fabs(high - low))
                ck_abort_msg("wrong between %a and %a", low, high);
        }
    ck_assert_uint_eq(stored(_i, 1e300), infinity_of(_i));
    ck_assert_uint_eq(stored(_i, -INFINITY), 0x8000 | infinity_of(_i));
    ck_assert_uint_gt(stored(_i, NAN) & 0x7FFF, infinity_of(_i));
}

START_TEST(the_rope_table_is_the_true_angles_rounded)
{
    static const double bases[] = {1, 100, 1e4, 5e5, 1e6, 1e9};
    rng r = {1};
    for (size_t trial = 0; trial < 240; trial++) {
        ref_rope_shape shape = {.n_tokens = 2, .base = bases[trial % G_N_ELEMENTS(bases)]};
        shape.n_rot = 2 * rng_between(&r, 1, 128);
        shape.pos = rng_below(&r, 2ULL << trial % 20);
        float factors[128], table[2 * 256];
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
            factors[i] = trial % 7 < 3 ? 1 : (float)(1 + 31 * rng_unit(&r));
        op_rope_table(&shape, trial % 7 < 3 ? NULL : factors, table);
        machine_use(&(machine){0});
        for (size_t at = 0; at < 2 * shape.n_rot; at += 2) {
            size_t pair = at % shape.n_rot / 2, position = shape.pos + at / shape.n_rot;
            num turn[2];
            num_turn((double)position, shape.base, pair, shape.n_rot, factors[pair], turn);
            for (size_t j = 0; j < 2; j++) {
                double want = num_value(turn[j]),
                       allowed = ref_spacing(REF_F32, want) / 2 + (double)(position + 1) * 0x1p-50;
                if (!(fabs(table[at + j] - want) <= allowed))
                    ck_abort_msg("base %g, position %zu, pair %zu: %a, not %a", shape.base, position, pair,
                                 table[at + j], want);
            }
        }
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, every_bit_pattern_loads_as_its_value, 0, 2);
    tcase_add_loop_test(tests, stores_round_to_nearest_and_ties_to_even_between_all_neighbours, 0, 2);
    tcase_add_test(tests, the_rope_table_is_the_true_angles_rounded);
}
