/* assay bench and assay tune, on real drivers. No test depends on how long anything took. */
#include <math.h>

#include "json_fields.h"
#include "support.h"

#define SHAPE "--shape hidden=256,n_used=4,n_tokens=2"

/* With the test kernels at hand, and a cache of its own. */
static json_t *run(int status, const char *arguments, test_output *output)
{
    test_output ran = test_shell("cp '%s'/* . && XDG_CACHE_HOME=$PWD/cache assay %s --time 0.002 --json out.json",
                                 test_source("suites/tests/bench/kernels"), arguments);
    ASSERT_EXIT(ran, status);
    if (output)
        *output = ran;
    g_autoptr(GError) error = NULL;
    json_t *document = document_read_json(test_scratch("out.json"), &error);
    REQUIRE(document, error);
    return document;
}

static json_t *result_at(const json_t *document, size_t index)
{
    json_t *result = json_array_get(json_object_get(document, "results"), index);
    ck_assert_msg(result, "there is no result %zu", index);
    return result;
}

static size_t count_results(const json_t *document)
{
    return json_array_size(json_object_get(document, "results"));
}

#define ASSERT_FIELD(result, key, text) ck_assert_str_eq(json_text(result, key), text)

START_TEST(each_api_gives_ceilings_and_figures_that_agree)
{
    g_autofree char *arguments = g_strdup_printf("bench -d %s " SHAPE, test_api(_i));
    g_autoptr(json_t) document = run(0, arguments, NULL);
    const json_t *device = json_array_get(json_object_get(document, "devices"), 0);
    const json_t *best = json_object_get(device, "ceilings"), *result = result_at(document, 0);
    ck_assert(g_str_equal(json_text(device, "kind"), "software") == json_is_string(json_object_get(device, "cpu")));
    double seconds = json_number(result, "seconds"), bytes = 4 * (256 * 4 * 2 + 4 * 2 + 256 * 2);
    double read = 1e9 * json_number(best, "read_gb_per_s");
    ck_assert_uint_eq(count_results(document), 1);
    ASSERT_FIELD(result, "case", "moe_combine:hidden=256:n_used=4:n_tokens=2:uniform:1");
    ck_assert(json_number(result, "bytes") == bytes && json_number(result, "hot_seconds") > 0);
    ck_assert(json_number(result, "seconds_low") <= seconds && seconds <= json_number(result, "seconds_high"));
    ck_assert_double_eq_tol(json_number(result, "gb_per_s") * 1e9 * seconds, bytes, 1e-3);
    ck_assert(json_number(best, "f32_gflop_per_s") > 0);
    double floor = fmax(fmax(bytes / read, json_number(best, "dispatch_seconds")),
                        json_number(result, "flops") / json_number(best, "f32_gflop_per_s") / 1e9);
    ck_assert_double_eq_tol(json_number(result, "roofline_share") * seconds / floor, 1, 1e-6);
}

START_TEST(a_kernel_on_matrices_is_held_to_their_ceiling)
{
    test_use_recent_lavapipe();
    g_autoptr(json_t) document =
        run(0, "bench -d vulkan --op gemm --kernel matrix --shape m=64,k=64,n_tokens=64,type=q4_0", NULL);
    const json_t *best = json_object_get(json_array_get(json_object_get(document, "devices"), 0), "ceilings");
    const json_t *result = result_at(document, 0);
    ck_assert(json_number(best, "matrix_gflop_per_s") > 0);
    double products = json_number(result, "flops") / json_number(best, "matrix_gflop_per_s") / 1e9;
    double read = json_number(result, "bytes") / json_number(best, "read_gb_per_s") / 1e9;
    double floor = fmax(fmax(read, products), json_number(best, "dispatch_seconds"));
    ck_assert_double_eq_tol(json_number(result, "roofline_share") * json_number(result, "seconds") / floor, 1, 1e-6);
    ck_assert_str_ne(json_text(result, "roofline"), "f32");
}

START_TEST(a_wrong_kernel_gets_no_time_and_the_others_do)
{
    test_output output;
    g_autoptr(json_t) document =
        run(1, "bench -d vulkan --kernel tunable.ini:FAULT=1 --kernel once.ini --kernel twice.ini " SHAPE, &output);
    const json_t *wrong = result_at(document, 0), *second = result_at(document, 2);
    ASSERT_FIELD(wrong, "status", "wrong");
    ck_assert(!json_object_get(wrong, "seconds") && !json_object_get(wrong, "hot_seconds"));
    ASSERT_FIELD(second, "versus", "once");
    ck_assert(json_number(second, "ratio") > 0 && json_object_get(second, "change"));
    ASSERT_CONTAINS(output.out, json_text(wrong, "replay"));
    ASSERT_EXIT(test_shell("%s", json_text(wrong, "replay")), 1);
}

START_TEST(narrow_operands_are_judged_and_count_their_own_bytes)
{
    g_autoptr(json_t) document =
        run(1, "bench -d opencl --kernel halves.ini --kernel halves.ini:GAIN=2 --shape rows=3,cols=333", NULL);
    const json_t *sound = result_at(document, 0);
    ASSERT_FIELD(sound, "case", "negate:rows=3:cols=333:x_type=f16:y_type=f16:uniform:1");
    ck_assert(json_number(sound, "bytes") == 2 * 2 * 3 * 333 && json_number(sound, "seconds") > 0);
    ASSERT_FIELD(result_at(document, 1), "status", "wrong");
}

START_TEST(a_crash_is_one_kernels_result)
{
    g_autoptr(json_t) document = run(1, "bench -d opencl --kernel opencl.ini:FAULT=1 --kernel opencl.ini " SHAPE, NULL);
    ASSERT_FIELD(result_at(document, 0), "status", "crash");
    ck_assert(json_number(result_at(document, 1), "seconds") > 0);
}

START_TEST(a_sweep_goes_to_csv_with_names_as_text)
{
    test_output output;
    test_shell("cp '%s' '=cmd \"x\".ini'", test_source("suites/tests/bench/kernels/opencl.ini"));
    g_autoptr(json_t) document = run(0,
                                     "bench -d opencl --kernel '=cmd \"x\".ini' --shape "
                                     "'hidden=64..128*2,n_used=2,n_tokens=1,accumulate=0|1' --csv -",
                                     &output);
    g_auto(GStrv) lines = g_strsplit(output.out, "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 1 + 4 + 1);
    ck_assert(g_str_has_prefix(lines[0], "case,op,shape,kernel,device,device_name,status,seconds,"));
    ASSERT_CONTAINS(lines[3], ",\"hidden=128,n_used=2,n_tokens=1\",\"'=cmd \"\"x\"\"\",opencl:");
    ASSERT_FIELD(result_at(document, 1), "status", "skip");
    ASSERT_CONTAINS(json_text(result_at(document, 1), "message"), "accumulate");
}

START_TEST(tune_stores_a_variant_that_passes_and_bench_takes_it)
{
    test_write("only.ini", "[kernel]\nop = moe_combine\nsource = combine.comp\nbindings = z, weight, out\n"
                           "params = hidden, n_used\ngroups = cdiv(hidden, 64), n_tokens\ndefines = LOCAL=64\n"
                           "[tune]\nFAULT = 1, 0, 2\n");
    g_autoptr(json_t) tuned = run(1, "tune -d vulkan --kernel only.ini " SHAPE, NULL);
    ck_assert_uint_eq(count_results(tuned), 3);
    ASSERT_FIELD(result_at(tuned, 0), "kernel", "only:FAULT=0");
    ck_assert(json_is_true(json_object_get(result_at(tuned, 0), "winner")));
    ck_assert(!json_object_get(result_at(tuned, 1), "seconds") && !json_object_get(result_at(tuned, 2), "seconds"));

    g_autoptr(json_t) timed = run(1, "bench -d vulkan --kernel only.ini --kernel only.ini:FAULT=1 " SHAPE, NULL);
    ASSERT_FIELD(result_at(timed, 0), "kernel", "only:FAULT=0");
    ASSERT_FIELD(result_at(timed, 1), "kernel", "only");
    g_autoptr(json_t) untuned = run(1, "bench -d vulkan --kernel only.ini --untuned " SHAPE, NULL);
    ASSERT_FIELD(result_at(untuned, 0), "kernel", "only");
}

START_TEST(a_model_gives_rates_a_profile_and_a_trace)
{
    g_autoptr(json_t) document = run(
        0, "bench -d vulkan --model synth:tiny --quantize q4_0 -p 5 -n 3 --depth 0,9 -r 2 --trace trace.json", NULL);
    const char *const names[] = {"pp5", "tg3", "pp5@9", "tg3@9"};
    size_t nodes = 0;
    ck_assert(count_results(document) == 4 && json_array_size(json_object_get(document, "checked")) > 10);
    for (size_t i = 0; i < 4; i++) {
        const json_t *result = result_at(document, i), *profile = json_object_get(result, "profile");
        ASSERT_FIELD(result, "case", names[i]);
        ASSERT_FIELD(result, "weights", "q4_0");
        ck_assert_double_eq_tol(json_number(result, "tokens_per_s") * json_number(result, "seconds"), i % 2 ? 3 : 5,
                                1e-6);
        ck_assert(json_array_size(json_object_get(result, "repeats_tokens_per_s")) == 2);
        ck_assert(json_number(result, "device_bytes") > 0);
        double shares = 0;
        for (size_t part = 0; part < json_array_size(profile); part++) {
            shares += json_number(json_array_get(profile, part), "share");
            nodes += (size_t)json_number(json_array_get(profile, part), "count");
        }
        ck_assert_double_eq_tol(shares, 1, 1e-6);
    }
    g_autoptr(json_t) trace = json_load_file(test_scratch("trace.json"), 0, NULL);
    ck_assert_uint_eq(json_array_size(json_object_get(trace, "traceEvents")), 4 + nodes);
}

START_TEST(a_model_with_a_wrong_kernel_gets_no_time)
{
    test_write("half.cl",
               "kernel void half_add(global const float *a, global const float *b, global float *y, uint n)\n"
               "{ uint i = get_global_id(0); if (i < n) y[i] = a[i]; }\n");
    test_write("half.ini", "[kernel]\nop = add\nsource = half.cl\nentry = half_add\nbindings = a, b, y\n"
                           "params = rows * cols\ngroups = cdiv(rows * cols, 64)\nlocal = 64\n");
    g_autoptr(json_t) document = run(1, "bench -d opencl --model synth:tiny -p 0 -n 2 --kernel half.ini", NULL);
    ck_assert_uint_eq(count_results(document), 1);
    ASSERT_FIELD(result_at(document, 0), "status", "wrong");
}

START_TEST(a_models_shapes_can_be_timed_one_by_one)
{
    g_autoptr(json_t) document = run(0, "bench -d opencl --model synth:tiny -p 0 -n 4 --depth 7 --op attention", NULL);
    ASSERT_FIELD(result_at(document, 0), "op", "attention");
    ASSERT_CONTAINS(json_text(result_at(document, 0), "shape"), "n_kv=11");
}

static const struct {
    const char *arguments, *message;
    int status;
} refusals[] = {
    {"bench -d cpu", "cpu is the oracle", 2},
    {"tune -d cpu --model synth:tiny", "cpu is the oracle", 2},
    {"bench -d opencl --op sofmax", "softmax", 2},
    {"bench -d opencl --op softmax --shape m=4", "unknown softmax variable 'm'", 2},
    {"bench -d opencl --op gemv_q4_0 --shape k=33", "k", 2},
    {"bench --time 0", "--time must be above 0", 2},
    {"bench -p 8", "-p needs --model", 2},
    {"bench --model synth:tiny -p 0 -n 0", "leave no test", 2},
    {"bench --json nowhere/out.json", "nowhere", 2},
    {"bench -d opencl --op softmax --kernel kernels/opencl.ini", "is a kernel for moe_combine", 2},
    {"bench -d opencl --kernel kernels/once.ini", "does not take", 3},
};

START_TEST(bad_usage_gets_one_line)
{
    test_output output =
        test_shell("ln -s '%s' . && assay %s", test_source("suites/tests/bench/kernels"), refusals[_i].arguments);
    ASSERT_EXIT(output, refusals[_i].status);
    ASSERT_CONTAINS(output.err, refusals[_i].message);
    ck_assert(!*output.out && strchr(output.err, '\n')[1] == '\0');
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, each_api_gives_ceilings_and_figures_that_agree, 0, TEST_APIS);
    tcase_add_test(tests, a_kernel_on_matrices_is_held_to_their_ceiling);
    tcase_add_test(tests, a_wrong_kernel_gets_no_time_and_the_others_do);
    tcase_add_test(tests, narrow_operands_are_judged_and_count_their_own_bytes);
    tcase_add_test(tests, a_crash_is_one_kernels_result);
    tcase_add_test(tests, a_sweep_goes_to_csv_with_names_as_text);
    tcase_add_test(tests, tune_stores_a_variant_that_passes_and_bench_takes_it);
    tcase_add_test(tests, a_model_gives_rates_a_profile_and_a_trace);
    tcase_add_test(tests, a_model_with_a_wrong_kernel_gets_no_time);
    tcase_add_test(tests, a_models_shapes_can_be_timed_one_by_one);
    tcase_add_loop_test(tests, bad_usage_gets_one_line, 0, G_N_ELEMENTS(refusals));
}
