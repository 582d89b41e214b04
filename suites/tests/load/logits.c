/* What the formats say about RoPE, seen in the logits of whole runs. */
#include <math.h>

#include "base/file.h"
#include "writers.h"

static const char *const devices[] = {"cpu", "vulkan"};

/* The last `count` logits after the prompt, which has one token for each byte, and BOS. */
static float *run_for_logits(const char *path, const char *device, const char *prompt, size_t count)
{
    ASSERT_EXIT(test_shell("assay run %s -d %s --no-check -t 0 -n %zu -i %s --dump dump", path, device,
                           strlen(prompt) + 1, prompt),
                0);
    size_t size = 0;
    g_autofree char *npy = file_read(test_scratch("dump/logits.npy"), &size, NULL);
    REQUIRE(npy && size > count * sizeof(float), NULL);
    return g_memdup2(npy + size - count * sizeof(float), count * sizeof(float));
}

/* Rows 2i and 2i + 1 of a head in GGUF are rows i and i + head_dim / 2 in a Hugging Face folder. */
static uint8_t *split_pairs(model_tensor *tensor, size_t head_dim)
{
    size_t row_bytes = ref_bytes(tensor->type, tensor->cols);
    uint8_t *rows = g_malloc(tensor->rows * row_bytes);
    for (size_t r = 0; r < tensor->rows; r++)
        model_tensor_read(tensor, r, 1,
                          rows + (r - r % head_dim + r % 2 * head_dim / 2 + r % head_dim / 2) * row_bytes);
    tensor->data = rows;
    return rows;
}

static double largest_difference(const float *a, const float *b, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isnan(a[i] - b[i]) ? INFINITY : fmax(largest, fabsf(a[i] - b[i]));
    return largest;
}

START_TEST(gguf_and_safetensors_give_the_same_logits)
{
    g_autoptr(model_file) model = must_open("synth:tiny");
    ck_assert_uint_lt(model->config.n_kv_heads, model->config.n_heads);
    g_autoptr(draft) gguf = draft_of(model, NAMES_GGUF);
    g_autoptr(draft) unordered = draft_of(model, NAMES_HF);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    for (model_layer *l = model->layers; l < model->layers + model->config.n_layers; l++) {
        g_ptr_array_add(copies, split_pairs(&l->q, model->config.head_dim));
        g_ptr_array_add(copies, split_pairs(&l->k, model->config.head_dim));
    }
    g_autoptr(draft) folder = draft_of(model, NAMES_HF);
    size_t count = 8 * model->config.vocab;
    g_autofree float *want = run_for_logits(write_gguf(gguf, "model", 1), devices[_i], "example", count);
    g_autofree float *got = run_for_logits(write_folder(folder, "model", 1), devices[_i], "example", count);
    g_autofree float *wrong = run_for_logits(write_folder(unordered, "unordered", 1), devices[_i], "example", count);
    /* Logits are about 1, and only the order of sums within a head differs. */
    ck_assert_double_lt(largest_difference(want, got, count), 2e-5);
    ck_assert_double_gt(largest_difference(want, wrong, count), 0.1);
}

static model_tensor matrix(const float *values)
{
    return (model_tensor){REF_F32, 4, 4, (const uint8_t *)values};
}

/* Only BOS has a key, (0, 1) in the second pair, and a value, 1 on axis 2. Each letter's query is (64, 0) there. So at
 * position 100, turned by a, BOS scores 32 sin a against 100 zeros, and its weight shows beside the letter's own 2. */
START_TEST(rope_freqs_slows_its_pair)
{
    static const float zeros[4][4], ones[4] = {1, 1, 1, 1}, identity[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
    static const float embedding[4][4] = {{0, 2}, {2}}, q[4][4] = {[2] = {0, 32}}, k[4][4] = {[3] = {0.5F}},
                       v[4][4] = {[2] = {0.5F}};
    const model_tensor norm = {REF_F32, 1, 4, (const uint8_t *)ones};
    model_ffn ffn = {matrix(*zeros), matrix(*zeros), matrix(*zeros)};
    model_layer layer = {norm, matrix(*q), matrix(*k), matrix(*v), matrix(*identity), .ffn_norm = norm, .ffn = ffn};
    model_file model = {.config = {.dim = 4, .hidden = 4, .n_layers = 1, .n_heads = 1, .n_kv_heads = 1},
                        .embedding = matrix(*embedding),
                        .output_norm = norm,
                        .output = matrix(*identity),
                        .layers = &layer};
    g_autoptr(draft) d = draft_of(&model, NAMES_GGUF);
    draft_set(d, "{'llama.rope.freq_base': 10000.0, 'llama.attention.layer_norm_rms_epsilon': 1e-12}");
    draft_add(d, "rope_freqs.weight", &(model_tensor){REF_F32, 1, 2, (const uint8_t *)(float[]){1, 8}});
    g_autofree char *prompt = g_strnfill(100, 'a');
    g_autofree float *logits = run_for_logits(write_gguf(d, "model", 1), devices[_i], prompt, 4);
    double weight = 2.0 * logits[2] / logits[1];
    ck_assert_double_eq_tol(asin(log(100 * weight / (1 - weight)) / 32), 0.125, 1e-6);
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, gguf_and_safetensors_give_the_same_logits, 0, G_N_ELEMENTS(devices));
    tcase_add_loop_test(tests, rope_freqs_slows_its_pair, 0, G_N_ELEMENTS(devices));
}
