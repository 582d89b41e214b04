/* The oracle against MPFR: its values are the true ones, and its bounds hold for every legal f32 kernel. */
#include "formulas.h"
#include "judge/judge.h"
#include "op/generate.h"
#include "op/pick.h"
#include "op/shape.h"
#include "recurrent.h"
#include "support.h"

enum { CASES = 48, MACHINES = 4 };

/* Case `index` of an op: small, but for one in 16, and with the recipes in turn. */
static op_case case_of(const formula *f, unsigned index)
{
    const op_def *op = op_find(f->op, NULL);
    op_contract contract = {op, .named = (1U << op_count_variables(op)) - 1};
    op_case c = {.recipe = (int)(index % op_count_recipes(op)), .seed = index};
    rng r = rng_stream(index, f->op);
    ck_assert(op_pick_shape(&(op_picker){&contract, .budget = index % 16 ? 6e3 : 6e4}, &r, &c.shape));
    return c;
}

typedef struct {
    num *out[OP_MAX_OPERANDS];
    op_data *stored; /* the outputs in their own types */
} outcome;

static void outcome_clear(outcome *o)
{
    op_data_free(o->stored);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome, outcome_clear)

static outcome run(const formula *f, const machine *m, const op_data *data)
{
    machine_use(m);
    outcome result = {.stored = g_new0(op_data, 1)};
    for (size_t o = 0; o < op_count_operands(data->shape.op); o++)
        if (data->shape.op->operands[o].role != OP_IN)
            result.out[o] = num_array(data->extent[o].rows * data->extent[o].cols);
    f->run(data, result.out);
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const op_extent *extent = &data->extent[o];
        result.stored->bytes[o] = result.out[o] ? g_malloc(extent->rows * extent->row_bytes) : NULL;
        for (size_t i = 0; result.out[o] && i < extent->rows * extent->cols; i++)
            ref_store(extent->type, result.stored->bytes[o], i, num_value(result.out[o][i]));
    }
    return result;
}

static bool has_nan(const op_case *c)
{
    return g_str_equal(c->shape.op->recipes[c->recipe].name, "nan");
}

static void compare(const formula *f, const op_case *c, size_t count, const ref_value *oracle, const num *truth)
{
    double largest = 0;
    for (size_t i = 0; f->cancels && i < count; i++)
        largest = fmax(largest, fmax(fabs(oracle[i].value), 1));
    for (size_t i = 0; i < count; i++) {
        double want = num_value(truth[i]), size = fmax(fmax(fabs(want), oracle[i].scale), largest);
        double allowed = f->exact ? 0 : (f->precision ? f->precision : 1e-12) * size + 1e-290;
        bool open = has_nan(c) && isinf(oracle[i].bound);
        if (!open && !(fabs(oracle[i].value - want) <= allowed))
            ck_abort_msg("%s: output %zu is %.17g, not %.17g", op_case_id(c), i, oracle[i].value, want);
    }
}

START_TEST(the_oracle_agrees_with_mpfr)
{
    const formula *f = &formulas[_i];
    for (unsigned index = 0; index < CASES; index++) {
        op_case c = case_of(f, index);
        g_autoptr(op_data) data = op_data_generate(&c, NULL);
        g_auto(outcome) truth = run(f, &(machine){0}, data);
        /* Doubles cannot tell experts apart whose sigmoids are both 1, and a NaN leaves argmax open. */
        bool open = g_str_equal(f->op, "moe_route") || has_nan(&c);
        g_autoptr(op_expected) oracle =
            op_oracle(data, &ref_arith_opencl, NULL, open ? truth.stored->bytes : NULL, NULL);
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            if (truth.out[o])
                compare(f, &c, data->extent[o].rows * data->extent[o].cols, oracle->out[o], truth.out[o]);
    }
}

static machine draw_machine(rng *r)
{
    static const mpfr_rnd_t directions[] = {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
    machine m = {.arith = rng_below(r, 2) ? &ref_arith_shader : &ref_arith_opencl};
    m.rounding = m.arith == &ref_arith_shader ? directions[rng_below(r, 4)] : MPFR_RNDN;
    m.flush = rng_below(r, 2);
    m.fuse = rng_below(r, 2);
    m.skew = (int)rng_between(r, -1, 1);
    m.order = rng_below(r, ORDER_COUNT);
    m.form = rng_below(r, FORM_ALL + 1);
    return m;
}

static test_verdict judge(const formula *f, const machine *m, const op_case *c)
{
    g_autoptr(op_data) data = op_data_generate(c, NULL);
    g_auto(outcome) got = run(f, m, data);
    g_autoptr(op_expected) expected = op_oracle(data, m->arith, NULL, got.stored->bytes, NULL);
    op_recipe recipe = c->shape.op->recipes[c->recipe];
    recipe.noise = recipe.noise && m->rounding == MPFR_RNDN;
    test_verdict verdict = {0};
    judge_outputs(data, expected, got.stored->bytes, &recipe, NULL, &verdict);
    return verdict;
}

START_TEST(every_legal_machine_passes_and_some_come_near_the_bound)
{
    const formula *f = &formulas[_i];
    rng r = rng_stream(0, f->op);
    double used = 0;
    unsigned skipped = 0;
    for (unsigned trial = 0; trial < CASES * MACHINES; trial++) {
        op_case c = case_of(f, trial / MACHINES);
        machine m = draw_machine(&r);
        test_verdict v = judge(f, &m, &c);
        if (status_failed(v.status))
            ck_abort_msg("%s in form %u, order %d, rounding %d: %s (%.3g of the bound)", op_case_id(&c), m.form,
                         m.order, m.rounding, v.message, v.bound_used);
        used = fmax(used, v.bound_used);
        skipped += v.status == STATUS_SKIP;
    }
    ck_assert_msg(f->exact || used > 0.1, "no machine used more than %g of the bound of %s", used, f->op);
    ck_assert_uint_le(skipped, CASES * MACHINES / 16);
}

/* Recipes of whole numbers, of equal values and of one dominant term are exact in 11 bits too. */
START_TEST(a_machine_with_the_precision_of_f16_is_caught)
{
    const formula *f = &formulas[_i];
    unsigned caught = 0;
    for (unsigned index = 0; index < CASES; index++) {
        op_case c = case_of(f, index);
        caught += status_failed(judge(f, &(machine){&ref_arith_shader, .bits = 11}, &c).status);
    }
    ck_assert_msg(caught >= CASES / 3, "only %u cases of %s caught it", caught, f->op);
}

static void gated_delta_by_64(const op_data *d, num **out)
{
    gated_delta_in_chunks(d, 64, out);
}

static op_case long_delta_case(int k_dim, int n_tokens, int recipe)
{
    op_case c = {.recipe = recipe, .seed = (uint64_t)recipe};
    ck_assert(op_shape_make(&c.shape, op_find("gated_delta", NULL), NULL,
                            "n_tokens=%d,n_k_heads=1,n_v_heads=1,k_dim=%d,v_dim=2", n_tokens, k_dim));
    return c;
}

/* Short keys leave the least room in a sum's bound. */
START_TEST(the_delta_rule_may_go_in_chunks_of_64)
{
    rng r = rng_stream(_i, "chunks");
    for (int recipe = 0; recipe < (int)op_count_recipes(op_find("gated_delta", NULL)); recipe++) {
        op_case c = long_delta_case(_i / 2 ? 8 : 1, 140, recipe);
        machine m = draw_machine(&r);
        m.form = _i % 2 ? m.form | FORM_REGROUP : m.form & ~FORM_REGROUP;
        test_verdict v = judge(&(formula){"gated_delta", gated_delta_by_64}, &m, &c);
        ck_assert_msg(v.status == STATUS_PASS, "%s in form %u: %s", op_case_id(&c), m.form, v.message);
    }
}

START_TEST(the_delta_rule_is_still_judged_after_512_tokens)
{
    for (int recipe = 1; recipe < (int)op_count_recipes(op_find("gated_delta", NULL)); recipe++) {
        op_case c = long_delta_case(128, 512, recipe);
        g_autoptr(op_data) data = op_data_generate(&c, NULL);
        g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
        int out = op_find_operand(c.shape.op, "out", NULL);
        double bounds = 0, values = 0;
        for (size_t i = 0; i < op_data_count(data, out); i++) {
            bounds += expected->out[out][i].bound;
            values += fabs(expected->out[out][i].value);
        }
        ck_assert_msg(bounds < values / 16, "the bounds of %s are %g of its values", op_case_id(&c), bounds / values);
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_delta_rule_may_go_in_chunks_of_64, 0, 4);
    tcase_add_test(tests, the_delta_rule_is_still_judged_after_512_tokens);
    tcase_add_loop_test(tests, the_oracle_agrees_with_mpfr, 0, FORMULAS);
    tcase_add_loop_test(tests, every_legal_machine_passes_and_some_come_near_the_bound, 0, FORMULAS);
    for (int i = 0; i < FORMULAS; i++)
        if (!formulas[i].exact)
            tcase_add_loop_test(tests, a_machine_with_the_precision_of_f16_is_caught, i, i + 1);
}
