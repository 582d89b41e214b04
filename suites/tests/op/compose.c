/* Ops that a file composes: what follows from their steps, their bounds, and the faults of such a file. */
#include "op/compose/composition.h"
#include "op/generate.h"
#include "op/oracle.h"
#include "op/pick.h"
#include "op/shape.h"
#include "support.h"

static const op_def *load(const char *text)
{
    g_autoptr(GError) error = NULL;
    const op_def *op = op_find(test_write("mine.ini", text), &error);
    REQUIRE(op, error);
    return op;
}

static op_data *generate(const op_def *op, const char *shape, const char *recipe)
{
    g_autoptr(GError) error = NULL;
    op_case c = {.recipe = op_find_recipe(op, recipe, &error), .seed = 1};
    REQUIRE(c.recipe >= 0 && op_shape_make(&c.shape, op, &error, "%s", shape), error);
    return op_data_generate(&c, NULL);
}

/* Lines 1 to 5, so that the first step is on line 6. */
#define XWY "[operands]\nx = in\nw = in\ny = out\n[steps]\n"

static const struct {
    const char *text;
    int line;
    const char *message;
} faults[] = {
    {XWY "a = add(b, w)\nb = negate(a)\ny = add(a, x)\n", 7, "cycle: a is needed to compute itself"},
    {XWY "y = add(y, x)\nz = negate(w)\n", 6, "old(y) is what it held"},
    {XWY "y = rms_nrom(x, w)\n", 6, "did you mean 'rms_norm'"},
    {"[op]\ninherit_recipes = some\n" XWY "y = add(x, w)\n", 2, "must be true, false or edges, not 'some'"},
    {XWY "y = add(x, v)\n", 6, "unknown operand or intermediate 'v'"},
    {XWY "y = add(x, c = w)\n", 6, "unknown add operand or variable 'c'"},
    {XWY "y = add(x, w)\nz = negate(x)\n", 7, "this step is unused"},
    {XWY "y = negate(x)\n", 3, "no step takes w"},
    {XWY "y = add(x, w)\ny, z = quantize_q8(x)\n", 7, "line 6 gives y already"},
    {XWY "x = add(y, w)\n", 6, "x is an input"},
    {XWY "y = add(x, w, x)\n", 6, "no input left"},
    {XWY "a = negate(w)\ny = rms_norm(x, a)\n", 7, "shapes do not match: a is [rows][cols], and weight of rms_norm"},
    {XWY "p = gemv(w, x)\ny = add(p, x)\n", 7, "shapes do not match: x is [1][k], and b of add is [1][m]"},
    {XWY "q, d = quantize_q8(x)\ny = add(q, w)\n", 7, "types do not match: q is i8"},
    {XWY "a = negate(w)\ny = gemv(a, x)\n", 7, "w of gemv must be the whole of an input"},
    {XWY "a = negate(w)\ny = add(x)\n", 6, "unused"},
    {XWY "a = add(x, w)\ny = add(a)\n", 7, "add needs an argument for b"},
    {XWY "ids, y = moe_route(x, w, biased = 1)\n", 6, "ids of moe_route must be an output"},
    {XWY "y = rms_norm(x, w, eps = -1)\n", 6, "rms_norm needs eps >= 0"},
    {XWY "y = rms_norm(x, w, cols = 2 * width)\n", 6, "'width'"},
    {XWY "y = add(x[0:4], w)\n", 6, "give its size"},
    {XWY "y = gemv(w, x) if m > 4\n", 6, "cannot be optional"},
    {XWY "y = add(x, w) else multiply(x, w)\n", 6, "a choice is written"},
    {XWY "y = add(x, w) if a else multiply(x, w) if b\n", 6, "a choice is written"},
    {XWY "y = add(x, w) if a else multiply(x, w) if b else negate(x)\n", 6, "one 'else'"},
    {XWY "y = add(x, w) if a else x\n", 6, "a step is written RESULT = OP(ARGUMENTS), not 'x'"},
    {XWY "y =\n", 6, "a step is written"},
    {XWY "y = add(x, w) if a else multipyl(x, w)\n", 6, "did you mean 'multiply'"},
    {XWY "a = negate(w)\ny = add(x, a) if rows > depth else negate(x)\n", 7, "'depth'"},
    {XWY "a = add(y, w) if b else negate(x)\ny = negate(a)\n", 7, "cycle: a is needed to compute itself"},
    {XWY "q, y = quantize_q8(x) if a else negate(w)\n", 6, "negate has no result left for 'y'"},
    {XWY "y = gemv(w, x) if a else negate(x)\n", 6, "shapes do not match"},
    {XWY "q, d = quantize_q8(x, rows = 1)\ny = gemv_q8(w, q, d) if type != f32 else gemv(w, x)\n", 7,
     "gemv_q8 takes no type of"},
    {XWY "y = add(x, w)\n[op]\nfixed = (rows=1; cols=1; rows=2)\n", 8, "one semicolon"},
    {XWY "y = add(x, w)\n[op]\nbench = (rows=1; cols=1)\n", 8, "a shape to time names no form"},
    {XWY "y = add x w\n", 6, "a step is written"},
    {XWY "y = mine.ini(x, w)\n", 6, "in a loop"},
    {XWY "y = absent.ini(x, w)\n", 6, "absent.ini"},
    {XWY "y = add(x, w)\n[recipes]\nodd = y: constant(1)\n", 8, "no step reads"},
    {XWY "y = add(x, w)\n[recipes]\nodd = x: integers(3, 1)\n", 8, "must be the smaller"},
    {XWY "y = add(x, w)\n[op]\nname = softmax\n", 8, "softmax is a built-in op"},
    {XWY "y = add(x, w)\n[op]\nwhere = rows < 0\n", 7, "no shape was found"},
    {XWY "y = add(x, w)\n[op]\nfixed = (rows=1)\n", 8, "needs a value for cols"},
    {XWY "y = add(x, w)\n[variables]\nrows = size 9..1\n", 8, "the end of a range"},
    {"[operands]\nx = in [rows][n]\ny = out\n[steps]\ny = negate(x[0:n + 1])\n[variables]\nn = size 1..9\n", 5,
     "has no [0:n + 1]"},
    {"[operands]\nx = in [a][b]\ny = out [b][a]\n[steps]\ny = negate(x)\n", 5, "shapes do not match"},
    {"[operands]\nx = in q4_0\ny = out\n[steps]\ny = negate(x)\n", 5, "types do not match"},
    {"[kernel]\nop = add\n", 1, "a kernel's manifest"},
    {"", 1, "needs its [operands]"},
};

START_TEST(a_fault_in_the_file_is_reported_with_its_line)
{
    g_autoptr(GError) error = NULL;
    ck_assert(!op_find(test_write("mine.ini", faults[_i].text), &error));
    g_autofree char *place = g_strdup_printf("mine.ini:%d: ", faults[_i].line);
    ck_assert(error_is(error, ERROR_INPUT));
    ASSERT_CONTAINS(error->message, faults[_i].message);
    ASSERT_CONTAINS(error->message, place);
}

START_TEST(files_that_multiply_their_steps_are_refused)
{
    test_write("f0.ini", "[operands]\nx = in\ny = out\n[steps]\ny = negate(x)\n");
    for (int i = 1; i < 7; i++) {
        g_autofree char *name = g_strdup_printf("f%d.ini", i);
        g_autofree char *text = g_strdup_printf("[operands]\nx = in\na = out\nb = out\ny = out\n[steps]\na = "
                                                "f%d.ini(x)\nb = f%d.ini(a)\ny = ./f%d.ini(b)\n",
                                                i - 1, i - 1, i - 1);
        test_write(name, text);
    }
    g_autoptr(GError) error = NULL;
    ck_assert(!op_find(test_scratch("f6.ini"), &error));
    ASSERT_CONTAINS(error->message, "over 256 steps");
}

START_TEST(the_built_in_files_fit_together)
{
    int count = 0;
    for (const op_def *const *op = op_all(); *op; op++) {
        g_autoptr(GError) error = NULL;
        count += (*op)->composition != NULL;
        REQUIRE(!(*op)->composition || compose_probe((*op)->composition, &error), error);
    }
    ck_assert_int_ge(count, 3);
    ck_assert_str_eq(op_find("decode_gemv", NULL)->split, "m");
    ck_assert_ptr_null(op_find("decode_qkv", NULL)->split);
}

START_TEST(variables_and_sizes_follow_from_the_steps)
{
    const op_def *op = op_find(test_source("docs/examples/add_norm_quantize/add_norm_quantize.ini"), NULL);
    ck_assert_ptr_eq(op, op_find("add_norm_quantize", NULL));
    op_shape shape;
    ck_assert(!op_shape_make(&shape, op, NULL, "rows=3,cols=48"));
    ck_assert(op_shape_make(&shape, op, NULL, "rows=3,cols=64,eps=0.5"));
    op_extent d = op_shape_extent(&shape, op_find_operand(op, "d", NULL));
    ck_assert(d.rows == 3 && d.cols == 2);
    ck_assert_int_eq(op_shape_extent(&shape, op_find_operand(op, "q", NULL)).type, REF_I8);
    ck_assert_str_eq(op->split, "rows");
    ck_assert(op->fixed[0] && op->bench[0]);
}

/* Each row of the second product needs all rows of the first. */
START_TEST(an_op_is_not_sliced_across_a_sum)
{
    const op_def *op =
        load("[operands]\nx = in\nw = in\ng = in\ny = out\n[steps]\np = gemv(w, x)\ny = rms_norm(p, g)\n");
    ck_assert_ptr_null(op->split);
}

START_TEST(a_narrow_intermediate_carries_its_rounding)
{
    const op_def *op = load(XWY "s = add(x, w)\nh = convert(s, to = f16)\ny = convert(h, to = f32)\n");
    g_autoptr(op_data) data = generate(op, "rows=1,cols=1", "ones");
    op_data_set(data, 0, 0, 0.1F);
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_opencl, NULL, NULL, NULL);
    ck_assert_double_eq(expected->out[2][0].value, 1 + (double)0.1F);
    ck_assert_double_eq_tol(expected->out[2][0].bound, 1.1 * 0x1p-10, 1e-6);
}

START_TEST(a_declared_rounding_of_an_intermediate_widens_the_bound)
{
    const op_def *op = load(XWY "s = add(x, w)\ny = negate(s)\n");
    g_autoptr(op_data) data = generate(op, "rows=1,cols=1", "ones");
    op_contract contract = {.op = op};
    g_autoptr(op_expected) plain = op_oracle(data, &ref_arith_opencl, &contract, NULL, NULL);
    ck_assert(op_contract_set(&contract, "rounds", "s:bf16", NULL));
    g_autoptr(op_expected) declared = op_oracle(data, &ref_arith_opencl, &contract, NULL, NULL);
    ck_assert_double_eq_tol(plain->out[2][0].bound, 2 * 0x1p-24, 1e-12);
    ck_assert_double_eq_tol(declared->out[2][0].bound, 2 * 0x1p-7, 1e-6);
}

/* With 254 in the block d is 2, so 7 lies between the steps 3 and 4. Every weight is 1. */
START_TEST(later_steps_go_on_from_the_int8_that_the_kernel_wrote)
{
    enum { X, W, Q, Y };
    const op_def *op = load("[operands]\nx = in [k]\nw = in\nq = out\ny = out\n"
                            "[steps]\nq, d = quantize_q8(x)\ny = gemv_q4_0_q8(w, q, d)\n");
    g_autoptr(op_data) data = generate(op, "k=32,m=1", "ones");
    for (size_t i = 0; i < 32; i++)
        op_data_set(data, X, i, i == 0 ? 254 : i == 1 ? 7 : 0);
    static const double wrote[] = {3, 4, 5}, sum[] = {260, 262, 262}, bound[] = {0, 0, 2};
    int8_t q[32] = {127, (int8_t)wrote[_i]};
    float y = 0;
    uint8_t *got[OP_MAX_OPERANDS] = {[Q] = (uint8_t *)q, [Y] = (uint8_t *)&y};
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, got, NULL);
    ck_assert_double_eq(expected->out[Y][0].value, sum[_i]);
    ck_assert_double_eq_tol(expected->out[Y][0].bound, bound[_i], 0.05);
}

START_TEST(a_long_sum_stays_exact_between_other_steps)
{
    const op_def *op = load("[operands]\nx = in [k]\nb = in\nw = in\ny = out\n"
                            "[steps]\ns = add(x, b)\np = gemv(w, s)\ny = negate(p)\n");
    g_autoptr(op_data) data = generate(op, "k=16384,m=4", "grid");
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
    ck_assert(data->recipe->witness);
    for (int r = 0; r < 4; r++)
        ck_assert(expected->out[3][r].bound <= 0.5 && expected->out[3][r].scale > 16384);
}

START_TEST(a_file_adds_recipes_and_optional_steps)
{
    const op_def *op = load(XWY "y = multiply(x, w) if scaled\n[recipes]\nthrees = x w: constant(3)\n");
    g_autoptr(op_data) on = generate(op, "rows=1,cols=2,scaled=1", "threes"),
                       off = generate(op, "rows=1,cols=2", "threes");
    g_autoptr(op_expected) with = op_oracle(on, &ref_arith_shader, NULL, NULL, NULL);
    g_autoptr(op_expected) without = op_oracle(off, &ref_arith_shader, NULL, NULL, NULL);
    ck_assert(with->out[2][1].value == 9 && without->out[2][1].value == 3);
    ck_assert_ptr_null(off->bytes[1]);
    ck_assert_int_ge(op_find_recipe(op, "octaves", NULL), 0);
}

static ref_value last_output(const op_def *op, const char *shape, const char *recipe)
{
    g_autoptr(op_data) data = generate(op, shape, recipe);
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
    int y = op_find_operand(op, "y", NULL);
    return expected->out[y][op_data_count(data, y) - 1];
}

/* The choice stands after its user, and w feeds only one side of it. */
START_TEST(a_flag_chooses_between_two_steps)
{
    const op_def *op = load(XWY "y = add(z, x)\nz = multiply(x, minus) if times else add(x, x)\nminus = negate(w)\n"
                                "[recipes]\nsmall = x: constant(3), w: constant(5)\n");
    ck_assert_double_eq(last_output(op, "rows=1,cols=2,times=1", "small").value, -12);
    ck_assert_double_eq(last_output(op, "rows=1,cols=2", "small").value, 9);
    g_autoptr(op_data) without = generate(op, "rows=1,cols=2", "small");
    ck_assert_ptr_null(without->bytes[1]);
}

START_TEST(a_type_chooses_between_two_steps)
{
    const op_def *op = load("[operands]\nx = in [k]\nw = in\ny = out\n[steps]\nq, d = quantize_q8(x)\n"
                            "y = gemv_q8(w, q, d, type = type) if type_block > 1 && type != fp8_f32 else gemv(w, x)\n"
                            "[variables]\nk = size 1..512\n");
    op_shape shape;
    ck_assert(op_shape_make(&shape, op, NULL, "k=256,m=1,type=q6_k") && compose_quantises(&shape));
    ck_assert(op_shape_make(&shape, op, NULL, "k=33,m=1,type=f16") && !compose_quantises(&shape));
    ck_assert(!op_shape_make(&shape, op, NULL, "k=33,m=1,type=q8_0"));
    ck_assert_double_eq(last_output(op, "k=33,m=1,type=f16", "ones").value, 33);
}

/* The second file's name is a part of the first one's. */
START_TEST(a_copy_renames_the_files_on_both_sides_of_a_choice)
{
    test_write("a-part.ini", XWY "y = add(x, w)\n");
    test_write("part.ini", "[op]\nname = times\n" XWY "y = multiply(x, w)\n");
    g_auto(GStrv) files = compose_flat_files(load(XWY "y = a-part.ini(x, w) if plus\n    else part.ini(x, w)\n"));
    ASSERT_CONTAINS(files[1], "y = a_part.ini(x, w) if plus\n    else times.ini(x, w)\n");
    g_auto(GStrv) again = compose_flat_files(load(XWY "y = a-part.ini(x, w) if plus else part.ini(x, w)\n"));
    ASSERT_CONTAINS(again[1], "y = a_part.ini(x, w) if plus else times.ini(x, w)\n");
}

static const struct {
    const char *op, *shape;
    bool quantises;
} quantising[] = {
    {"decode_gemv", "k=256,m=1", true},        {"decode_gemv", "k=256,m=1,type=mxfp4", true},
    {"decode_gemv", "k=256,m=1,type=fp8_f32"}, {"decode_swiglu", "k=256,m=1,gate_type=f16,up_type=f32"},
    {"quantize_q8", "rows=1,cols=32", true},   {"norm_add", "rows=1,cols=32"},
    {"gemv", "k=256,m=1,type=q4_k"},
};

START_TEST(a_shape_tells_whether_its_op_quantises)
{
    op_shape shape;
    ck_assert(op_shape_make(&shape, op_find(quantising[_i].op, NULL), NULL, "%s", quantising[_i].shape));
    ck_assert(compose_quantises(&shape) == quantising[_i].quantises);
}

START_TEST(the_matrices_of_a_fused_op_are_of_one_class)
{
    op_shape shape;
    const op_def *op = op_find("decode_projections", NULL);
    ck_assert(op_shape_make(&shape, op, NULL, "k=256,q_rows=1,kv_rows=1,wq_type=q4_k,wv_type=q6_k"));
    ck_assert(!op_shape_make(&shape, op, NULL, "k=256,q_rows=1,kv_rows=1,wq_type=q4_k,wv_type=f16"));
}

/* Each token's gain scales the products of all its experts, and so adds a share of their values, and not of their S. */
START_TEST(a_norms_error_is_common_to_the_experts_of_a_token)
{
    const op_def *op =
        load("[operands]\nx = in [n_tokens][k]\ng = in\nw = in\nids = in\ny = out\n[steps]\n"
             "h = rms_norm(x, g)\nq, d = quantize_q8(h)\ny = moe_gemv_q8(w, ids, q, d, n_tokens = n_tokens)\n"
             "[recipes]\nlevels = g: signed(1, 1), lattice(x)\n");
    ref_value y = last_output(op, "n_tokens=2,k=4096,m=3,n_experts=4,n_used=3", "levels");
    double of_the_sum = 4096.0 / 32 * 0x1p-23 * y.scale, of_the_gain = 4096.0 / 2 * 0x1p-23 * fabs(y.value);
    ck_assert_double_gt(y.bound, of_the_sum + of_the_gain);
    ck_assert_double_lt(y.bound, 1.5 * (of_the_sum + of_the_gain));
}

START_TEST(a_steps_edges_and_real_sizes_are_inherited)
{
    const op_def *op = load(XWY "p = softmax(x, w, masked = 1)\ny = negate(p)\n");
    ck_assert(op->edges[OP_EDGE_HIDDEN_VALUES].text && op->edges[OP_EDGE_EMPTY_ROWS].always_fails);
    ck_assert_ptr_nonnull(op->real_sizes[0]);
    g_autoptr(op_data) data = generate(op, "rows=40,cols=9", "hidden_values");
    op_contract waiving = {.op = op, .waived = 1U << OP_EDGE_EMPTY_ROWS};
    g_autoptr(op_expected) strict = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
    g_autoptr(op_data) usual = generate(op, "rows=40,cols=9", "uniform");
    g_autoptr(op_expected) lenient = op_oracle(usual, &ref_arith_shader, &waiving, NULL, NULL);
    int spoiled = 0, open = 0;
    for (uint64_t i = 0; i < op_data_count(data, 0); i++) {
        spoiled += !isfinite(op_data_get(data, 0, i));
        open += isinf(lenient->out[2][i].bound) != 0;
        ck_assert(isfinite(strict->out[2][i].value) && strict->out[2][i].bound < 1e-4);
    }
    ck_assert_int_gt(spoiled, 0);
    ck_assert(open > 0 && open % 9 == 0);

    const op_def *later = load(XWY "s = add(x, w)\ny = softmax(s)\n");
    ck_assert(!later->edges[OP_EDGE_MINUS_INFINITY].text && op_find_recipe(later, "minus_infinity", NULL) < 0);
}

START_TEST(an_op_may_inherit_only_the_recipes_of_its_edges)
{
    const op_def *op = load("[op]\ninherit_recipes = edges\n" XWY "p = softmax(x, w, masked = 1)\ny = negate(p)\n"
                            "[recipes]\nown =\n");
    ck_assert_uint_eq(op_count_recipes(op), 1);
    ck_assert_int_gt(op_find_recipe(op, "hidden_values", NULL), 0);
    for (const op_recipe *recipe = op->recipes + 1; recipe->name; recipe++)
        ck_assert_msg(recipe->edge, "%s tries no edge", recipe->name);
}

/* Whatever its variables and operands, an op that is the only step gives its own values and bounds. */
START_TEST(any_op_can_be_a_step)
{
    for (const op_def *const *part = op_all(); *part; part++) {
        if ((*part)->describe || (*part)->path)
            continue;
        op_case c = {.recipe = op_usual_recipe(*part), .seed = 3}, same = c;
        rng r = rng_stream(1, (*part)->name);
        ck_assert(op_pick_shape(&(op_picker){&(op_contract){*part}, .budget = 1e5}, &r, &c.shape));
        g_autoptr(GString) text = g_string_new("[operands]\n"), results = g_string_new(NULL), in = g_string_new(NULL);
        int own[OP_MAX_OPERANDS] = {0}, count = 0;
        for (int o = 0; o < (int)op_count_operands(*part); o++) {
            const op_operand *operand = &(*part)->operands[o];
            own[o] = op_shape_extent(&c.shape, o).rows ? count++ : -1;
            if (own[o] >= 0)
                g_string_append_printf(text, "%s = %s\n", operand->name, operand->role == OP_IN ? "in" : "out");
            if (own[o] >= 0 && operand->role == OP_IN)
                g_string_append_printf(in, "%s%s = %s", in->len ? ", " : "", operand->name, operand->name);
            else if (own[o] >= 0)
                g_string_append_printf(results, "%s%s", results->len ? ", " : "", operand->name);
        }
        g_string_append_printf(text, "[steps]\n%s = %s(%s)\n", results->str, (*part)->name, in->str);
        const op_def *op = load(text->str);
        g_autofree char *shape = op_shape_text(&c.shape, ',');
        g_autoptr(GError) error = NULL;
        REQUIRE(op_shape_make(&same.shape, op, &error, "%s", shape), error);
        same.recipe = op_find_recipe(op, (*part)->recipes[c.recipe].name, NULL);
        g_autoptr(op_data) data = op_data_generate(&c, NULL), composed = op_data_generate(&same, NULL);
        g_autoptr(op_expected) want = op_oracle(data, &ref_arith_shader, NULL, NULL, NULL);
        g_autoptr(op_expected) got = op_oracle(composed, &ref_arith_shader, NULL, NULL, &error);
        REQUIRE(got, error);
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            for (uint64_t i = 0; want->out[o] && i < op_data_count(data, o); i++)
                if (want->out[o][i].value != got->out[own[o]][i].value ||
                    (!(*part)->recipes[c.recipe].step && want->out[o][i].bound != got->out[own[o]][i].bound))
                    ck_abort_msg("%s differs at %s", (*part)->name, shape);
    }
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_in_the_file_is_reported_with_its_line, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, files_that_multiply_their_steps_are_refused);
    tcase_add_test(tests, the_built_in_files_fit_together);
    tcase_add_test(tests, variables_and_sizes_follow_from_the_steps);
    tcase_add_test(tests, an_op_is_not_sliced_across_a_sum);
    tcase_add_test(tests, a_narrow_intermediate_carries_its_rounding);
    tcase_add_test(tests, a_declared_rounding_of_an_intermediate_widens_the_bound);
    tcase_add_loop_test(tests, later_steps_go_on_from_the_int8_that_the_kernel_wrote, 0, 3);
    tcase_add_test(tests, a_long_sum_stays_exact_between_other_steps);
    tcase_add_test(tests, a_file_adds_recipes_and_optional_steps);
    tcase_add_test(tests, a_flag_chooses_between_two_steps);
    tcase_add_test(tests, a_copy_renames_the_files_on_both_sides_of_a_choice);
    tcase_add_test(tests, a_type_chooses_between_two_steps);
    tcase_add_loop_test(tests, a_shape_tells_whether_its_op_quantises, 0, G_N_ELEMENTS(quantising));
    tcase_add_test(tests, the_matrices_of_a_fused_op_are_of_one_class);
    tcase_add_test(tests, a_norms_error_is_common_to_the_experts_of_a_token);
    tcase_add_test(tests, a_steps_edges_and_real_sizes_are_inherited);
    tcase_add_test(tests, an_op_may_inherit_only_the_recipes_of_its_edges);
    tcase_add_test(tests, any_op_can_be_a_step);
}
