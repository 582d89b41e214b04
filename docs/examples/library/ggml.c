/* Judges an installed ggml library's kernels, on one of its devices.
 * usage: ggml DEVICE [OPTION VALUE]...     as in: ggml CPU cases 50 json cpu.json */
#include <assay.h>
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INPUTS = 4, MAX_TENSORS = 32 };

/* One op's graph, and the host memory that its inputs come from. */
typedef struct {
    struct ggml_context *context;
    struct ggml_tensor *inputs[MAX_INPUTS];
    const void *sources[MAX_INPUTS];
    int n_inputs;
} graph;

static graph new_graph(void)
{
    size_t bytes = MAX_TENSORS * ggml_tensor_overhead() + ggml_graph_overhead();
    return (graph){.context = ggml_init((struct ggml_init_params){bytes, NULL, true})};
}

static struct ggml_tensor *input(graph *g, const void *source, enum ggml_type type, int64_t n0, int64_t n1, int64_t n2)
{
    g->sources[g->n_inputs] = source;
    return g->inputs[g->n_inputs++] = ggml_new_tensor_3d(g->context, type, n0, n1, n2);
}

static struct ggml_tensor *operand(graph *g, assay_call *call, const char *name, int64_t n0, int64_t n1, int64_t n2)
{
    assay_operand o = assay_get_operand(call, name);
    enum ggml_type type = !strcmp(o.type, "q4_0")  ? GGML_TYPE_Q4_0
                          : !strcmp(o.type, "f16") ? GGML_TYPE_F16
                                                   : GGML_TYPE_F32;
    return input(g, o.data, type, n0, n1, n2);
}

/* Runs the graph into an operand, and frees it. The output starts with assay's poison. */
static assay_status finish(graph *g, ggml_backend_t backend, struct ggml_tensor *result, assay_operand output)
{
    assay_status status = ASSAY_NOTHING_RAN;
    if (ggml_backend_supports_op(backend, result)) {
        struct ggml_cgraph *nodes = ggml_new_graph(g->context);
        ggml_build_forward_expand(nodes, result);
        ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(g->context, backend);
        for (int i = 0; i < g->n_inputs; i++)
            ggml_backend_tensor_set(g->inputs[i], g->sources[i], 0, ggml_nbytes(g->inputs[i]));
        ggml_backend_tensor_set(result, output.data, 0, ggml_nbytes(result));
        status = ggml_backend_graph_compute(backend, nodes) == GGML_STATUS_SUCCESS ? ASSAY_HELD : ASSAY_FAILED;
        ggml_backend_tensor_get(result, output.data, 0, ggml_nbytes(result));
        ggml_backend_buffer_free(buffer);
    }
    ggml_free(g->context);
    return status;
}

static assay_status gemv_q4_0(assay_call *call, void *backend)
{
    graph g = new_graph();
    int64_t m = assay_get_size(call, "m"), k = assay_get_size(call, "k");
    struct ggml_tensor *w = operand(&g, call, "w", k, m, 1), *x = operand(&g, call, "x", k, 1, 1);
    return finish(&g, backend, ggml_mul_mat(g.context, w, x), assay_get_operand(call, "y"));
}

static assay_status softmax(assay_call *call, void *backend)
{
    graph g = new_graph();
    struct ggml_tensor *x = operand(&g, call, "x", assay_get_size(call, "cols"), assay_get_size(call, "rows"), 1);
    struct ggml_tensor *y = ggml_soft_max_ext(g.context, x, NULL, assay_get_real(call, "scale"), 0);
    return finish(&g, backend, y, assay_get_operand(call, "y"));
}

static assay_status rope(assay_call *call, void *backend)
{
    graph g = new_graph();
    int64_t n_tokens = assay_get_size(call, "n_tokens");
    int32_t *positions = calloc(n_tokens, sizeof *positions);
    for (int64_t t = 0; t < n_tokens; t++)
        positions[t] = (int32_t)(assay_get_size(call, "pos") + t);
    struct ggml_tensor *x =
        operand(&g, call, "x", assay_get_size(call, "head_dim"), assay_get_size(call, "n_heads"), n_tokens);
    struct ggml_tensor *y = ggml_rope_ext(
        g.context, x, input(&g, positions, GGML_TYPE_I32, n_tokens, 1, 1), NULL, (int)assay_get_size(call, "n_rot"),
        assay_get_size(call, "half_split") ? GGML_ROPE_TYPE_NEOX : 0, 0, assay_get_real(call, "base"), 1, 0, 1, 0, 0);
    assay_status status = finish(&g, backend, y, assay_get_operand(call, "y"));
    free(positions);
    return status;
}

/* ggml wants heads outermost. */
static struct ggml_tensor *heads(graph *g, assay_call *call, const char *name, const char *n_heads, const char *n_rows)
{
    struct ggml_tensor *t = operand(g, call, name, assay_get_size(call, "head_dim"), assay_get_size(call, n_heads),
                                    assay_get_size(call, n_rows));
    return ggml_permute(g->context, t, 0, 2, 1, 3);
}

static assay_status attention(assay_call *call, void *backend)
{
    graph g = new_graph();
    int64_t n_tokens = assay_get_size(call, "n_tokens"), n_kv = assay_get_size(call, "n_kv");
    ggml_fp16_t *causal = calloc(n_tokens * n_kv, sizeof *causal);
    for (int64_t t = 0; t < n_tokens; t++)
        for (int64_t key = n_kv - n_tokens + t + 1; key < n_kv; key++)
            causal[t * n_kv + key] = ggml_fp32_to_fp16(-INFINITY);
    struct ggml_tensor *q = heads(&g, call, "q", "n_heads", "n_tokens"),
                       *k = heads(&g, call, "k", "n_kv_heads", "n_kv");
    struct ggml_tensor *v = heads(&g, call, "v", "n_kv_heads", "n_kv");
    struct ggml_tensor *mask = input(&g, causal, GGML_TYPE_F16, n_kv, n_tokens, 1);
    struct ggml_tensor *out = ggml_flash_attn_ext(g.context, q, k, v, mask, assay_get_real(call, "scale"), 0, 0);
    ggml_flash_attn_ext_set_prec(out, GGML_PREC_F32);
    assay_status status = finish(&g, backend, out, assay_get_operand(call, "out"));
    free(causal);
    return status;
}

/* Where ggml is known to round, an op stands twice: as if it were f32 throughout, and with the rounding declared. */
static const struct {
    const char *op, *name, *declarations;
    assay_callback *run;
} kernels[] = {
    {"gemv_q4_0", "as_f32", NULL, gemv_q4_0},
    {"gemv_q4_0", "declared", "rounds = x:q8", gemv_q4_0},
    {"softmax", "as_f32", "handles = scale", softmax},
    {"rope", "as_f32", "ignores = table; handles = half_split, n_rot, base", rope},
    {"rope", "declared", "ignores = table; handles = half_split, n_rot, base; rounds = angle:f32", rope},
    {"attention", "as_f32", "handles = scale; where = kv_type == f16 && head_dim % 8 == 0", attention},
    {"attention", "declared",
     "handles = scale; where = kv_type == f16 && head_dim % 8 == 0; rounds = q:f16, weight:f16, sum:f16", attention},
};

int main(int argc, char **argv)
{
    ggml_backend_load_all();
    ggml_backend_dev_t device = argc > 1 ? ggml_backend_dev_by_name(argv[1]) : NULL;
    if (!device || argc % 2) {
        fputs("usage: ggml DEVICE [OPTION VALUE]...\ndevices:", stderr);
        for (size_t i = 0; i < ggml_backend_dev_count(); i++)
            fprintf(stderr, " %s", ggml_backend_dev_name(ggml_backend_dev_get(i)));
        fputc('\n', stderr);
        return ASSAY_BAD_USAGE;
    }
    ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
    char name[256];
    snprintf(name, sizeof name, "ggml %s, %s: %s", ggml_version(), argv[1], ggml_backend_dev_description(device));

    assay_session *session = assay_new(name);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        assay_register(session, kernels[i].op, kernels[i].name, kernels[i].declarations, kernels[i].run, backend);
    for (int i = 2; i < argc; i += 2)
        assay_set(session, argv[i], argv[i + 1]);
    assay_status status = assay_check(session);
    fputs(assay_report(session), stdout);
    assay_free(session);
    ggml_backend_free(backend);
    return (int)status;
}
