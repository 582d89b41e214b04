/* The kernels that `assay new` writes, in a model with the settings of SmolLM2. */
#include "../load/writers.h"
#include "device/device.h"

#define RUN "assay run smol -t 0 -n 6 -i abc "

/* As in any folder, RoPE pairs the halves of a head. */
static void write_model(void)
{
    g_autoptr(model_file) model = must_open("synth:tiny");
    g_autoptr(draft) d = draft_of(model, NAMES_HF);
    draft_set(d, "{'rope_theta': 100000.0, 'rms_norm_eps': 1e-05}");
    write_folder(d, "smol", 1);
}

START_TEST(starters_run_in_a_model)
{
    static const struct {
        const char *language, *ops, *options;
        dev_api api;
    } cases[] = {
        {"glsl", "embed rms_norm gemm gemv rope cache_store attention silu_mul add argmax", "", DEV_VULKAN},
        {"opencl", "embed rms_norm gemv_q4_0 rope cache_store attention silu_mul add argmax", "--quantize q4_0",
         DEV_OPENCL},
        {"wgsl", "gemv_q4_0 rope attention", "--quantize q4_0", DEV_WEBGPU},
    };
    write_model();
    test_output mine =
        test_shell("for op in %s; do assay new $op --lang %s >&2; all=\"$all --kernel $op.ini\"; done; " RUN
                   "--verify %s -d %s $all",
                   cases[_i].ops, cases[_i].language, cases[_i].options, test_api(cases[_i].api));
    ASSERT_EXIT(mine, 0);
    ASSERT_CONTAINS(mine.err, "nodes of rope");
    ck_assert_str_eq(mine.out, test_shell(RUN "-d cpu %s", cases[_i].options).out);
}

START_TEST(the_message_gives_the_line_that_a_manifest_lacks)
{
    write_model();
    test_output refused = test_shell("assay new rope && sed -i /^handles/d rope.ini && " RUN "--kernel rope.ini");
    ASSERT_EXIT(refused, 3);
    ASSERT_CONTAINS(refused.err, "add this line to the manifest: handles = base\n");
    ASSERT_EXIT(test_shell("echo 'handles = base' >>rope.ini && " RUN "--kernel rope.ini"), 0);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, starters_run_in_a_model, 0, 3);
    tcase_add_test(tests, the_message_gives_the_line_that_a_manifest_lacks);
}
