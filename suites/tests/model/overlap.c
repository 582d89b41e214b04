/* Dispatches that wait on counters: when a model has them, that they change no result, and what happens if they fail.
 */
#include "model/forward.h"
#include "toy.h"

enum { VOCAB = 512, TOKENS = 4 };

static bool overlaps(const char *model, const dev_info *info, model_options options)
{
    model_file *file = model_file_open(model, NULL);
    model_plan *plan = model_plan_new(file, info, &options, NULL);
    bool does = model_plan_summary(plan)->overlaps;
    model_plan_free(plan);
    model_file_close(file);
    return does;
}

START_TEST(only_a_gpu_with_fused_layers_has_them_by_default)
{
    dev_info software = toy_fusing_device(), gpu = toy_as_gpu(software), small = gpu;
    small.limits.bindings = 13;
    ck_assert(overlaps("synth:tiny:q4_0", &gpu, (model_options){0}));
    ck_assert(!overlaps("synth:tiny:q4_0", &gpu, (model_options){.overlap = MODEL_OVERLAP_OFF}));
    ck_assert(!overlaps("synth:tiny:q4_0", &gpu, (model_options){.activations = MODEL_ACTIVATIONS_F32}));
    ck_assert(!overlaps("synth:tiny:q4_0", &small, (model_options){0}));
    ck_assert(!overlaps("synth:tiny-lfm2:q4_0", &gpu, (model_options){0}));
    if (software.kind == DEV_SOFTWARE)
        ck_assert(!overlaps("synth:tiny:q4_0", &software, (model_options){.activations = MODEL_ACTIVATIONS_Q8}));
}

START_TEST(asking_for_them_in_vain_is_an_error)
{
    static const char *const commands[] = {
        "assay run synth:tiny -d opencl",
        "ASSAY_VALIDATE=1 assay run synth:tiny:q4_0 -d vulkan --activations q8",
    };
    test_output run = test_shell("%s --overlap on", commands[_i]);
    ck_assert_int_ne(run.status, 0);
    ASSERT_CONTAINS(run.err, "cannot overlap here");
}

static void decode(const model_file *file, model_overlap overlap, float *logits)
{
    g_autoptr(GError) error = NULL;
    dev_info info = toy_as_gpu(toy_fusing_device());
    g_auto(toy_rig) rig = toy_open(file, &info, (model_options){.overlap = overlap, .context = TOKENS});
    for (int32_t pos = 0; pos < TOKENS; pos++) {
        model_request request = {&pos, 1, pos, MODEL_LOGITS};
        REQUIRE(model_session_eval(rig.session, &request, logits + (size_t)pos * VOCAB, &error), error);
    }
    ck_assert_int_eq(model_plan_summary(rig.plan)->overlaps, overlap == MODEL_OVERLAP_ON);
}

/* Between them they have the overlapping products of experts, of quantised weights and of floats. */
static const char *const models[] = {"synth:tiny-moe:q4_0", "synth:tiny-gemma3:q8_0", "synth:tiny:f32"};

START_TEST(the_logits_are_those_with_barriers)
{
    model_file *file = model_file_open(models[_i], NULL);
    float waited[TOKENS * VOCAB], overlapped[TOKENS * VOCAB];
    decode(file, MODEL_OVERLAP_OFF, waited);
    decode(file, MODEL_OVERLAP_ON, overlapped);
    ck_assert_mem_eq(overlapped, waited, sizeof waited);
    model_file_close(file);
}

START_TEST(a_cache_that_grows_long_adds_a_leg)
{
    toy_fusing_device();
    test_output bench = test_shell("assay bench -d vulkan --model synth:tiny:q4_0 --activations q8 --overlap on -p 0 "
                                   "-n 8 --depth 508 -r 1 --json -");
    ASSERT_EXIT(bench, 0);
    ASSERT_CONTAINS(bench.out, "\"overlap\": true");
}

/* A norm_add in one invocation, whose main() ends as given. */
static void write_norm_add(const char *ending)
{
    g_autofree char *source =
        g_strconcat("#version 450\n#include \"overlap.glsl\"\nlayout(local_size_x = 1) in;\n"
                    "layout(push_constant) uniform Params { uint cols; float eps; };\n"
                    "FRESH_INPUT(0, float, x); INPUT(1, float, weight); FRESH_INPUT(2, float, residual); "
                    "FRESH_OUTPUT(3, float, y);\n"
                    "FRESH_INPUT(4, uint, words);\n"
                    "void main() { if (!await_inputs()) return;\n"
                    "uint at = gl_WorkGroupID.x * cols; float squares = 0;\n"
                    "for (uint i = 0; i < cols; i++) squares += x[at + i] * x[at + i];\n"
                    "for (uint i = 0; i < cols; i++)\n"
                    "    y[at + i] = x[at + i] * inversesqrt(squares / cols + eps) * weight[i] + residual[at + i];\n",
                    ending, "\n}\n", NULL);
    test_write("k.comp", source);
    test_write("k.ini", "[kernel]\nop = norm_add\nsource = k.comp\nbindings = x, weight, residual, y, overlap\n"
                        "params = cols, eps\ngroups = rows\nwhere = rows <= 64 && cols <= 1024\n");
}

static const struct {
    const char *ending, *note;
} endings[] = {
    {"announce_outputs();", NULL},
    {"", "no longer overlap, since a workgroup gave up waiting"},
    /* Only now and then, and so after the first token's trial. */
    {"if (fract(1000 * residual[at]) > 0.02) announce_outputs();", "since a workgroup gave up waiting"},
    /* Only a relay fills the words between the counters. */
    {"if (words[65] == UNDONE) y[at] += 1; announce_outputs();", "since they gave other logits than with barriers"},
};

/* A perplexity shows a change in any token's logits. */
#define GEMMA                                                                                                          \
    "echo The quick brown fox jumps over the lazy dog, and 0123456789 more. >t.txt; assay perplexity "                 \
    "synth:tiny-gemma3:q4_0 "                                                                                          \
    "-d vulkan --activations q8 -f t.txt -c 32 --chunks 1 -b 1 --no-oracle "

START_TEST(a_relay_that_fails_gives_no_wrong_token)
{
    toy_fusing_device();
    write_norm_add(endings[_i].ending);
    test_output run = test_shell(GEMMA "--kernel k.ini:overlap=1 --overlap on --json run.json");
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "overlapping dispatches");
    ASSERT_CONTAINS(test_read(test_scratch("run.json")), endings[_i].note ? "\"overlap\": false" : "\"overlap\": true");
    if (endings[_i].note)
        ASSERT_CONTAINS(run.err, endings[_i].note);
    ck_assert_str_eq(run.out, test_shell(GEMMA "--kernel k.ini:overlap=1 --overlap off").out);
}

START_TEST(verify_fails_a_relay_that_changes_the_logits)
{
    toy_fusing_device();
    write_norm_add(endings[G_N_ELEMENTS(endings) - 1].ending);
    test_output run = test_shell(GEMMA "--kernel k.ini:overlap=1 --overlap on --verify");
    ASSERT_EXIT(run, 1);
    ASSERT_CONTAINS(run.err, "the recorded list gives other logits");
}

/* Were the counters taken to order the workgroups, the sanitizer would miss that two of them write y[0]. */
START_TEST(a_check_takes_both_builds_and_still_finds_races)
{
    write_norm_add("\n#ifdef ASSAY_OVERLAP\nif (at > 0) { float kept = y[0]; y[0] = 7; y[0] = kept; }\n#endif\n"
                   "announce_outputs();");
    test_output check = test_shell("assay check --kernel k.ini -d vulkan --shape rows=2,cols=8 --cases 2 --no-shrink");
    ASSERT_EXIT(check, 1);
    ASSERT_CONTAINS(check.out, "kernel k:overlap=1 on");
    ASSERT_CONTAINS(check.out, "a race on y");
    ck_assert_ptr_null(strstr(check.out, "kernel k on"));
}

START_TEST(a_build_that_is_also_named_is_checked_once)
{
    write_norm_add("announce_outputs();");
    const char *check = "assay check -d vulkan --shape rows=2,cols=8 --cases 2 --kernel k.ini";
    ASSERT_CONTAINS(test_shell("%s", check).out, "\n4 passed, 0 failed");
    ASSERT_CONTAINS(test_shell("%s --kernel k.ini:overlap=1", check).out, "\n4 passed, 0 failed");
}

static const struct {
    const char *edit, *finding;
} breaches[] = {
    {"s/announce_outputs();//", "its counter ends at 0x40000000"},
    {"s/announce_outputs();/& y[at] = y[at];/", "after announce_outputs()"},
    {"s/if (!await_inputs()) return;/await_inputs();/", "though the dispatch before has not ended well"},
    {"s/if (!await_inputs()) return;/while (!await_inputs());/", "waits in vain does not give up"},
    {"s/announce_outputs();/if (at == 0) atomicAdd(own_counter, -UNDONE);/", "which no barrier parts"},
};

START_TEST(the_sanitizer_holds_a_kernel_to_the_rules)
{
    write_norm_add("announce_outputs();");
    const char *check = "assay check --kernel k.ini:overlap=1 -d vulkan --case norm_add:rows=2:cols=8:uniform:1";
    ASSERT_EXIT(test_shell("%s", check), 0);
    test_output breach = test_shell("sed -i '%s' k.comp; %s", breaches[_i].edit, check);
    ASSERT_EXIT(breach, 1);
    ASSERT_CONTAINS(breach.out, breaches[_i].finding);
}

START_TEST(the_built_in_kernels_pass_with_the_setting)
{
    toy_fusing_device();
    ASSERT_EXIT(test_shell("assay check -d vulkan --strict --sanitize --cases 2 --kernel dot8:overlap=1 "
                           "--kernel few_rows:overlap=1 --kernel team:overlap=1 --kernel split:overlap=1"),
                0);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, only_a_gpu_with_fused_layers_has_them_by_default);
    tcase_add_loop_test(tests, asking_for_them_in_vain_is_an_error, 0, 2);
    tcase_add_loop_test(tests, the_logits_are_those_with_barriers, 0, G_N_ELEMENTS(models));
    tcase_add_test(tests, a_cache_that_grows_long_adds_a_leg);
    tcase_add_loop_test(tests, a_relay_that_fails_gives_no_wrong_token, 0, G_N_ELEMENTS(endings));
    tcase_add_test(tests, verify_fails_a_relay_that_changes_the_logits);
    tcase_add_test(tests, a_check_takes_both_builds_and_still_finds_races);
    tcase_add_test(tests, a_build_that_is_also_named_is_checked_once);
    tcase_add_loop_test(tests, the_sanitizer_holds_a_kernel_to_the_rules, 0, G_N_ELEMENTS(breaches));
    tcase_add_test(tests, the_built_in_kernels_pass_with_the_setting);
}
