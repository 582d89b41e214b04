/* Kernels that pass on fresh memory and tame values, and must still get no time, no win and no pass. */
#include "api/assay.h"
#include "bench/periodic_case.h"
#include "bench/speed_limit.h"
#include "json_fields.h"
#include "judge/kernel_subject.h"
#include "op/pick.h"
#include "op/shape.h"
#include "support.h"

static json_t *read_results(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) document = document_read_json(test_scratch("out.json"), &error);
    REQUIRE(document, error);
    return json_incref(json_object_get(document, "results"));
}

static json_t *run(int status, const char *arguments)
{
    ASSERT_EXIT(test_shell("cp '%s'/* . && XDG_CACHE_HOME=$PWD/cache assay %s -d opencl --json out.json",
                           test_source("suites/tests/bench/kernels"), arguments),
                status);
    return read_results();
}

static const json_t *result_of(const json_t *results, const char *kernel_name)
{
    for (size_t i = 0; i < json_array_size(results); i++)
        if (g_str_equal(json_text(json_array_get(results, i), "kernel"), kernel_name))
            return json_array_get(results, i);
    ck_abort_msg("there is no result for %s", kernel_name);
    return NULL;
}

static void assert_refused(const json_t *result, const char *why)
{
    ck_assert_msg(g_str_equal(json_text(result, "status"), "wrong"), "%s passed", json_text(result, "kernel"));
    ck_assert(!json_object_get(result, "seconds") && !json_object_get(result, "hot_seconds"));
    ASSERT_CONTAINS(json_text(result, "message"), why);
}

START_TEST(a_kernel_that_shirks_once_it_is_timed_gets_no_time)
{
    g_autoptr(json_t) results = run(
        1, "bench --kernel lazy.ini:HABIT=1 --kernel lazy.ini --kernel lazy.ini:HABIT=2 --kernel lazy.ini:HABIT=3 "
           "--kernel shortcuts.ini:SHORTCUT=0 --kernel shortcuts.ini:SHORTCUT=2 --shape rows=2,cols=50 --time 0.002");
    const char *const shirkers[] = {"lazy:HABIT=1", "lazy:HABIT=2", "lazy:HABIT=3", "shortcuts:SHORTCUT=2"};
    for (size_t i = 0; i < G_N_ELEMENTS(shirkers); i++) {
        assert_refused(result_of(results, shirkers[i]), "it passed its check, but");
        ASSERT_CONTAINS(json_text(result_of(results, shirkers[i]), "replay"), "assay bench");
    }
    const json_t *sound = result_of(results, "lazy");
    ck_assert(json_number(sound, "seconds") > 0 && !json_object_get(sound, "versus"));
    ck_assert(json_number(result_of(results, "shortcuts:SHORTCUT=0"), "seconds") > 0);
}

typedef enum { SOUND, TIRES, NEEDS_GUARDS, CACHES_BY_SHAPE, CACHES_BY_POINTER, SKIPS_SOME, OVERWRITES } habit;
static const char *const habit_names[] = {"sound",      "tires",      "needs_guards", "caches_by_shape",
                                          "by_pointer", "skips_some", "overwrites"};
enum { HIDDEN = 40 };

/* moe_combine with accumulation, for one expert and one token. */
static assay_status combine(assay_call *call, void *user)
{
    static struct {
        unsigned calls;
        const float *from;
        float terms[HIDDEN];
    } states[G_N_ELEMENTS(habit_names)];
    habit h = (habit)GPOINTER_TO_INT(user);
    assay_operand out = assay_get_operand(call, "out");
    const float *z = assay_get_operand(call, "z").data, *weight = assay_get_operand(call, "weight").data;
    unsigned calls = ++states[h].calls;
    if ((h == TIRES && calls > 5) || (h == NEEDS_GUARDS && out.guarded == out.data) ||
        (h == SKIPS_SOME && calls % 3 == 0))
        return ASSAY_HELD;
    bool cached = (h == CACHES_BY_SHAPE && calls > 1) || (h == CACHES_BY_POINTER && states[h].from == z);
    states[h].from = z;
    float *y = out.data;
    for (size_t i = 0; i < HIDDEN; i++) {
        if (!cached)
            states[h].terms[i] = weight[0] * z[i];
        y[i] = states[h].terms[i] + (h == OVERWRITES && calls > 2 ? 0 : y[i]);
    }
    return ASSAY_HELD;
}

START_TEST(so_does_a_callback_that_accumulates)
{
    assay_session *session = assay_new("a test");
    for (int h = 0; h < (int)G_N_ELEMENTS(habit_names); h++)
        assay_register(session, "moe_combine", habit_names[h], "handles = accumulate", combine, GINT_TO_POINTER(h));
    assay_set(session, "shape", "hidden=40,n_used=1,n_tokens=1,accumulate=1");
    assay_set(session, "time", "0.002");
    assay_set(session, "json", test_scratch("out.json"));
    ck_assert_int_eq(assay_bench(session), ASSAY_FAILED);
    assay_free(session);
    g_autoptr(json_t) results = read_results();
    ck_assert(json_number(result_of(results, "sound"), "seconds") > 0);
    for (size_t h = TIRES; h < G_N_ELEMENTS(habit_names); h++)
        assert_refused(result_of(results, habit_names[h]), "it passed its check, but");
}

START_TEST(a_winner_must_pass_every_recipe)
{
    test_shell("sed 's/1, 0, 2/1/' '%s' >alone.ini", test_source("suites/tests/bench/kernels/shortcuts.ini"));
    g_autoptr(json_t) results = run(1, "tune --kernel alone.ini --shape rows=2,cols=50 --time 0.002");
    const json_t *failed = result_of(results, "alone");
    assert_refused(failed, "with the recipe");
    ck_assert(!json_object_get(failed, "winner"));
    ASSERT_EXIT(test_shell("test -e cache/assay/tuning"), 1);
    ASSERT_EXIT(test_shell("%s", json_text(failed, "replay")), 1);
}

START_TEST(a_check_guards_scratch_and_reuses_it)
{
    g_autoptr(json_t) results = run(1, "check --kernel lazy.ini:HABIT=4 --kernel lazy.ini:HABIT=5 --kernel "
                                       "lazy.ini:HABIT=6 --case negate:rows=1:cols=10:uniform:1 --no-shrink");
    assert_refused(result_of(results, "lazy:HABIT=4"), "with the scratch that its last run left");
    assert_refused(result_of(results, "lazy:HABIT=5"), "4 bytes past the end of the scratch buffer launches");
    assert_refused(result_of(results, "lazy:HABIT=6"), "4 bytes before the scratch buffer launches");
}

START_TEST(no_repeat_of_a_period_is_a_copy_of_the_first)
{
    op_case c = {.seed = 1};
    ck_assert(op_shape_make(&c.shape, op_find("gemv_q4_0", NULL), NULL, "m=16000,k=4096"));
    c.recipe = op_usual_recipe(c.shape.op);
    g_autoptr(periodic_case) p = periodic_case_new(&c, NULL);
    ck_assert_uint_eq(p->period, 251);
    const uint8_t *rows = p->data->bytes[0];
    uint64_t row_bytes = p->data->extent[0].row_bytes;
    for (uint64_t row = p->period; row < p->data->extent[0].rows; row++)
        ck_assert(memcmp(rows + row * row_bytes, rows + row % p->period * row_bytes, row_bytes) != 0);
}

/* The device reads 100 GB/s and does 1,000 GFLOP/s. */
static const struct {
    const char *op, *shape, *rounds;
    double seconds;
    const char *broken;
} speeds[] = {
    {"gemv", "m=5000,k=5000", NULL, 1e-3 / 3, NULL},
    {"gemv", "m=5000,k=5000", NULL, 1e-3 / 10, "10 times the read ceiling"},
    {"gemv", "m=5000,k=5000", "x:f16", 1e-3 / 10, "10 times the read ceiling"},
    {"gemm", "m=1000,k=1000,n_tokens=50000", NULL, 0.1 / 10, NULL},
    {"gemm", "m=1000,k=1000,n_tokens=50000", NULL, 0.1 / 50, "50 times the f32 ceiling"},
    {"gemm", "m=1000,k=1000,n_tokens=50000", "x:f16", 0.1 / 50, NULL},
    {"attention", "n_tokens=1,n_heads=8,n_kv_heads=8,head_dim=128,n_kv=8192", NULL, 1e-5, "the read ceiling"},
    {"attention", "n_tokens=1,n_heads=8,n_kv_heads=8,head_dim=128,n_kv=8192,masked=1", NULL, 1e-5, NULL},
};

START_TEST(only_a_speed_that_nothing_explains_is_refused)
{
    g_autoptr(GError) error = NULL;
    const op_def *op = op_find(speeds[_i].op, NULL);
    op_shape shape;
    REQUIRE(op_shape_make(&shape, op, &error, "%s", speeds[_i].shape), error);
    g_autoptr(GPtrArray) found = kernel_find("portable", op, &error);
    REQUIRE(found, error);
    kernel *k = found->pdata[0];
    REQUIRE(!speeds[_i].rounds || op_contract_set(&k->contract, "rounds", speeds[_i].rounds, &error), error);
    test_subject s = subject_of_kernel(k, &(dev_info){0});
    const ceilings best = {.read_gb_per_s = 100, .f32_gflop_per_s = 1000};
    test_verdict verdict;
    ck_assert_int_eq(speed_limit_broken(&best, &s, &shape, speeds[_i].seconds, &verdict), speeds[_i].broken != NULL);
    if (speeds[_i].broken)
        ASSERT_CONTAINS(verdict.message, speeds[_i].broken);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_kernel_that_shirks_once_it_is_timed_gets_no_time);
    tcase_add_test(tests, so_does_a_callback_that_accumulates);
    tcase_add_test(tests, a_winner_must_pass_every_recipe);
    tcase_add_test(tests, a_check_guards_scratch_and_reuses_it);
    tcase_add_test(tests, no_repeat_of_a_period_is_a_copy_of_the_first);
    tcase_add_loop_test(tests, only_a_speed_that_nothing_explains_is_refused, 0, G_N_ELEMENTS(speeds));
}
