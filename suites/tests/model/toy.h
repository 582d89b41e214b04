/* Small models in memory, and a forward pass for them that shares nothing with the graph. */
#pragma once

#include "model/session.h"
#include "support.h"

typedef struct {
    size_t dim, hidden, n_layers, n_heads, n_kv_heads, head_dim, vocab, context;
    float norm_eps, rope_base;
    size_t rope_dims;
    bool rope_half_split;
    size_t window, n_experts, n_experts_used;
} toy_config;

/* A Llama with random f32 weights. With `extras` there are also biases and RoPE's frequency factors. It lasts as long
 * as the test.
 */
model_file *toy_model(toy_config config, bool extras);

/* Logits for each token, straight from the formulas, for g_free(). */
float *toy_logits(const model_file *model, const int32_t *tokens, size_t count);

/* The largest difference, over the largest magnitude of `want`. Infinite if there is a NaN. */
double toy_distance(const float *got, const float *want, size_t count);

dev_info toy_device(int api);

/* Vulkan's, or skips the test if that cannot run the fused kernels. */
dev_info toy_fusing_device(void);

/* The same device called a GPU, so that a plan makes a GPU's choices on a software driver. */
dev_info toy_as_gpu(dev_info info);

/* A plan with its session. `info` may be NULL, or promise less than the device has. */
typedef struct {
    dev_device *device;
    launcher *launcher;
    model_plan *plan;
    model_session *session;
} toy_rig;

toy_rig toy_open(const model_file *model, const dev_info *info, model_options options);
void toy_close(toy_rig *rig);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(toy_rig, toy_close)

/* Links stories260K's files into the scratch folder, or skips the test. */
void toy_link_stories(void);
#define STORIES "stories260K.bin -z tok512.bin"

/* A correct gemv_q4_0 in OpenCL C that takes its weights as planes, and its manifest with `more` lines. */
const char *toy_planes_kernel(const char *more);
