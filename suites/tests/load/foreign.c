/* Files that hold more than a text model, or a model of no known architecture. */
#include "model/load/safetensors.h"
#include "writers.h"

static const model_tensor ONE_ROW = {REF_F32, 1, 4, (const uint8_t *)(const float[4]){0}};

/* As the larger Gemma 3 models are published: a text model inside another, beside a vision tower. */
START_TEST(the_text_part_of_a_larger_model_loads)
{
    static const char *const prefixes[][2] = {{"model.", "language_model.model."}, {"model.", "model.language_model."}};
    g_autoptr(model_file) alone = must_open(test_source("suites/models/gemma3"));
    g_autoptr(draft) d = draft_of(NULL, NAMES_HF);
    g_autofree char *outer =
        g_strdup_printf("{'model_type': 'gemma3', 'vision_config': {'hidden_size': 4}, 'text_config': %s}",
                        test_read(test_source("suites/models/gemma3/config.json")));
    draft_set(d, outer);
    draft_add(d, "vision_tower.vision_model.post_layernorm.bias", &ONE_ROW);
    g_autoptr(GHashTable) table = table_new();
    ck_assert(safetensors_add_folder(alone, test_source("suites/models/gemma3"), table, NULL));
    g_autoptr(GPtrArray) names = table_names(table);
    for (size_t i = 0; i < names->len; i++) {
        g_autoptr(GString) name = g_string_new(names->pdata[i]);
        g_string_replace(name, prefixes[_i][0], prefixes[_i][1], 1);
        draft_add(d, name->str, &((table_tensor *)g_hash_table_lookup(table, names->pdata[i]))->all);
    }
    g_autoptr(model_file) inside = must_open(write_folder(d, "model", 2));
    assert_same_weights(alone, inside);
    ck_assert(inside->n_ropes == 2 && inside->layers[4].window == 6 && !inside->layers[5].window);

    draft_add(d, "audio_tower.weight", &ONE_ROW);
    assert_refused(write_folder(d, "model", 2), "audio_tower.weight has no place");
}

static const char *write_unknown(bool folder)
{
    g_autoptr(model_file) source = must_open(folder ? "synth:tiny:f16" : "synth:tiny-moe:q4_0");
    g_autoptr(draft) d = draft_of(source, folder ? NAMES_HF : NAMES_GGUF_STACKED);
    draft_set(d,
              folder ? "{'model_type': 'novel'}" : "{'general.architecture': 'novel', 'novel.expert_used_count': 3}");
    if (folder)
        return write_folder(d, "model", 1);
    const char *path = write_gguf(d, "model", 1);
    patch_file(path, "token_embd.weight", 4 + 16, &(uint32_t){16}, 4);
    return path;
}

START_TEST(an_unknown_architecture_gives_the_shapes_of_its_matrices)
{
    const char *path = write_unknown(_i);
    assert_refused(path, "the architecture 'novel' is not supported (only llama, ");
    test_output run = test_shell("assay check --model %s -d vulkan --kernel portable --json out.json", path);
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "the architecture 'novel' is unknown");
    const char *results = test_read("out.json");
    if (_i) {
        ASSERT_CONTAINS(run.err,
                        "its 16 matrices are taken; left out are its attention, norms and activations, and 5 tensors");
        ASSERT_CONTAINS(results, "gemv:m=192:k=64:type=f16:");
        ASSERT_CONTAINS(results, "gemm:m=64:k=192:type=f16:n_tokens=5:");
    } else {
        ASSERT_CONTAINS(run.err, "so are the matrices of type iq2_xxs");
        ASSERT_CONTAINS(results, "gemv_q4_0:m=32:k=64:");
        ASSERT_CONTAINS(results, "moe_gemv:m=96:k=64:n_experts=4:n_used=3:n_tokens=1:type=q4_0");
    }
    ck_assert_ptr_null(strstr(results, "attention:"));
}

START_TEST(bench_times_those_shapes_but_no_token)
{
    const char *path = write_unknown(true);
    test_output run =
        test_shell("assay bench --model %s -d vulkan --op gemv --kernel portable -p 0 -n 1 --time 0.01", path);
    ASSERT_EXIT(run, 0);
    ASSERT_CONTAINS(run.err, "the architecture 'novel' is unknown");
    ASSERT_CONTAINS(run.out, "m=192,k=64,type=f16");
    ASSERT_EXIT(test_shell("assay bench --model %s -d vulkan", path), 2);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_text_part_of_a_larger_model_loads, 0, 2);
    tcase_add_loop_test(tests, an_unknown_architecture_gives_the_shapes_of_its_matrices, 0, 2);
    tcase_add_test(tests, bench_times_those_shapes_but_no_token);
}
