/* A user's kernel in a model: checked first, never bypassed, and named by --verify when it errs. */
#include <string.h>

#include "toy.h"

#define TINY "assay run synth:tiny -t 0 -n 8 -i abc "

/* The manual's example of an op, in the folder OP, after a sed script on its OpenCL source. */
static void copy_example(const char *op, const char *edit)
{
    ASSERT_EXIT(test_shell("cp -r '%s/%s' . && sed -i '%s' %s/*.cl", test_source("docs/examples"), op, edit, op), 0);
}

static const char WRONG_IN_DOWN[] = "s/y\\[row\\] = sum/y[row] = k == 192 \\&\\& row == 5 ? 1.01f * sum : sum/";

/* The counts are those of 8 positions and 2 layers, with the prompt's 4 in one batch but for GEMV. */
START_TEST(a_newcomers_kernel_takes_every_node_of_its_op)
{
    static const struct {
        const char *op, *manifest, *model, *count;
    } cases[] = {
        {"gemv_q4_0", "glsl", "tiny --quantize q4_0", "ran 117 nodes of gemv_q4_0"},
        {"rope", "opencl", "tiny", "ran 20 nodes of rope"},
        {"attention", "glsl", "tiny", "ran 10 nodes of attention"},
        {"moe_combine", "opencl", "tiny-moe", "ran 10 nodes of moe_combine"},
    };
    copy_example(cases[_i].op, "");
    const char *run = "assay run -t 0 -n 8 -i abc synth:";
    test_output mine = test_shell("%s%s --kernel %s/%s.ini", run, cases[_i].model, cases[_i].op, cases[_i].manifest);
    ASSERT_EXIT(mine, 0);
    ASSERT_CONTAINS(mine.err, "--kernel passed at all");
    ASSERT_CONTAINS(mine.err, cases[_i].count);
    ck_assert_str_eq(mine.out, test_shell("%s%s -d cpu", run, cases[_i].model).out);
}

START_TEST(weights_are_loaded_in_the_kernels_layout)
{
    test_output run = test_shell(TINY "--quantize q4_0 --verify --kernel '%s'", toy_planes_kernel(""));
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "ran 117 nodes");
    ck_assert_str_eq(run.out, test_shell(TINY "--quantize q4_0 -d cpu").out);
}

START_TEST(a_kernel_takes_the_positions_that_it_accepts)
{
    copy_example("attention", "");
    ASSERT_EXIT(test_shell("sed -i /^where/d attention/opencl.ini; echo 'where = n_kv %% 2 == 0 && head_dim <= 64' "
                           ">>attention/opencl.ini"),
                0);
    test_output run = test_shell(TINY "--kernel attention/opencl.ini");
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "ran 6 nodes"); /* with 4, 6 and 8 keys */
    ck_assert_str_eq(run.out, test_shell(TINY "-d cpu").out);
}

/* The example writes to scratch, and a second pass copies that out. Q, K and V then share barriers, but not scratch. */
START_TEST(passes_of_neighbouring_nodes_keep_their_scratch)
{
    copy_example("gemv_q4_0", "$a __kernel void out(__global const float *s, __global float *y) "
                              "{ y[get_global_id(0)] = s[get_global_id(0)]; }");
    test_write("gemv_q4_0/two.ini", "[kernel]\nop = gemv_q4_0\nsource = gemv_q4_0.cl\nlocal = 1\ngroups = m\n"
                                    "[scratch]\nsums = 4 * m\n"
                                    "[pass sum]\nentry = gemv_q4_0\nbindings = w, x, sums\nparams = m, k\n"
                                    "[pass out]\nentry = out\nbindings = sums, y\n");
    test_output run = test_shell(TINY "--quantize q4_0 --verify --kernel gemv_q4_0/two.ini");
    ASSERT_EXIT(run, 0);
    ck_assert_str_eq(run.out, test_shell(TINY "--quantize q4_0 -d cpu").out);
}

START_TEST(a_kernel_may_work_in_place)
{
    test_output run = test_shell(TINY "--verify --kernel in_place");
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "ran 20 nodes of rope");
}

/* The fault is within the bound, and shows only in a second run over the first one's output. */
START_TEST(verify_notices_a_list_that_differs_from_its_nodes)
{
    copy_example("gemv_q4_0", "s/y\\[row\\] = sum/y[row] = m == 512 \\&\\& y[row] == sum ? nextafter(sum, 0.f) : sum/");
    test_output run = test_shell(TINY "--quantize q4_0 --kernel gemv_q4_0/opencl.ini --verify");
    ASSERT_EXIT(run, 1);
    ASSERT_CONTAINS(run.err, "at position 3 the recorded list gives other logits");
}

START_TEST(a_faulty_kernel_never_runs_the_model)
{
    static const char *const edits[] = {WRONG_IN_DOWN, "s/y\\[row\\] = sum/y[row + ((ulong)k << 40)] = sum/"};
    copy_example("gemv_q4_0", edits[_i]);
    test_output run = test_shell(TINY "--quantize q4_0 --kernel gemv_q4_0/opencl.ini");
    ASSERT_EXIT(run, 1);
    ck_assert_str_eq(run.out, "");
    ASSERT_CONTAINS(run.err, _i ? "(crash: " : "node 'down' (wrong: ");
    ASSERT_EXIT(test_shell("%s", strstr(run.err, "assay check")), 1);
}

START_TEST(verify_names_the_first_bad_node_and_saves_it)
{
    copy_example("gemv_q4_0", WRONG_IN_DOWN);
    test_output run = test_shell(TINY "--quantize q4_0 --kernel gemv_q4_0/opencl.ini --verify --json out.json");
    ASSERT_EXIT(run, 1);
    ASSERT_CONTAINS(run.err, "token 0, layer 0, node 'down' (op gemv_q4_0, kernel ");
    ASSERT_CONTAINS(run.err, "y[0][5] is ");
    ASSERT_CONTAINS(test_read(test_scratch("out.json")), "\"token\": 0, \"layer\": 0, \"repro\": \"assay-repro\"");
    ASSERT_EXIT(test_shell("rm -r gemv_q4_0; assay check --replay assay-repro --device opencl"), 1);
}

START_TEST(verify_names_the_token_within_a_batch)
{
    copy_example("rope", "s/^}/    if (token == 2) y[at] *= 2;\\n}/");
    test_output run = test_shell(TINY "--kernel rope/opencl.ini --verify --repro 'bad node'");
    ASSERT_EXIT(run, 1);
    ASSERT_CONTAINS(run.err, "token 2, layer 0, node 'q_rope' (op rope");
    ASSERT_EXIT(test_shell("test -f 'bad node/x.npy'"), 0);
}

START_TEST(a_kernel_that_would_not_run_is_an_error)
{
    static const struct {
        const char *arguments, *cause;
    } cases[] = {
        {"--kernel softmax/glsl.ini", "this run has no softmax"},
        {"--kernel planes.ini", "--quantize q4_0"},
        {"--kernel planes.ini --quantize q4_0", "k % 256 == 0"},
        {"--kernel planes.ini --quantize q4_0 -d vulkan", "cannot run on vulkan"},
    };
    copy_example("softmax", "");
    toy_planes_kernel("where = k % 256 == 0\n");
    test_output run = test_shell(TINY "%s", cases[_i].arguments);
    ASSERT_EXIT(run, 3);
    ASSERT_CONTAINS(run.err, cases[_i].cause);
    ck_assert_str_eq(run.out, "");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_newcomers_kernel_takes_every_node_of_its_op, 0, 4);
    tcase_add_test(tests, weights_are_loaded_in_the_kernels_layout);
    tcase_add_test(tests, a_kernel_takes_the_positions_that_it_accepts);
    tcase_add_test(tests, passes_of_neighbouring_nodes_keep_their_scratch);
    tcase_add_test(tests, a_kernel_may_work_in_place);
    tcase_add_test(tests, verify_notices_a_list_that_differs_from_its_nodes);
    tcase_add_loop_test(tests, a_faulty_kernel_never_runs_the_model, 0, 2);
    tcase_add_test(tests, verify_names_the_first_bad_node_and_saves_it);
    tcase_add_test(tests, verify_names_the_token_within_a_batch);
    tcase_add_loop_test(tests, a_kernel_that_would_not_run_is_an_error, 0, 4);
}
