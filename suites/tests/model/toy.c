#include "toy.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"
#include "model/family/architecture.h"

extern const model_architecture architecture_llama;

static void *kept(size_t bytes)
{
    static GPtrArray *blocks;
    blocks = blocks ? blocks : g_ptr_array_new();
    g_ptr_array_add(blocks, g_malloc0(bytes));
    return blocks->pdata[blocks->len - 1];
}

static model_tensor draw(rng *r, size_t rows, size_t cols, double centre, double reach)
{
    float *values = kept(rows * cols * sizeof(float));
    for (size_t i = 0; i < rows * cols; i++)
        values[i] = (float)(centre + reach * (2 * rng_unit(r) - 1));
    return (model_tensor){REF_F32, rows, cols, (uint8_t *)values};
}

static model_tensor matrix(rng *r, size_t rows, size_t cols)
{
    return draw(r, rows, cols, 0, sqrt(3.0 / (double)cols));
}

static model_config config_of(toy_config c)
{
    return (model_config){.dim = c.dim,
                          .hidden = c.hidden,
                          .n_layers = c.n_layers,
                          .n_heads = c.n_heads,
                          .n_kv_heads = c.n_kv_heads,
                          .head_dim = c.head_dim,
                          .vocab = c.vocab,
                          .context = c.context,
                          .norm_eps = c.norm_eps,
                          .n_experts = c.n_experts,
                          .n_experts_used = c.n_experts_used,
                          .expert_hidden = c.hidden,
                          .routing.renormalize = true};
}

static void draw_networks(rng *r, toy_config c, model_layer *layer)
{
    size_t count = MAX(c.n_experts, 1);
    model_tensor *gate = kept(count * sizeof *gate), *up = kept(count * sizeof *up), *down = kept(count * sizeof *down);
    model_tensor router = matrix(r, c.n_experts, c.dim);
    for (size_t i = 0; i < count; i++) {
        gate[i] = matrix(r, c.hidden, c.dim);
        up[i] = matrix(r, c.hidden, c.dim);
        down[i] = matrix(r, c.dim, c.hidden);
    }
    if (c.n_experts)
        layer->experts = (model_experts){.router = router, .gate = gate, .up = up, .down = down};
    else
        layer->ffn = (model_ffn){*gate, *up, *down};
}

model_file *toy_model(toy_config c, bool extras)
{
    rng r = {7};
    size_t q = c.n_heads * c.head_dim, kv = c.n_kv_heads * c.head_dim;
    model_file *model = kept(sizeof *model);
    *model = (model_file){.name = "toy",
                          .architecture = &architecture_llama,
                          .config = config_of(c),
                          .n_ropes = 1,
                          .layers = kept(c.n_layers * sizeof(model_layer))};
    model->embedding = draw(&r, c.vocab, c.dim, 0, 1);
    model->output_norm = draw(&r, 1, c.dim, 1, 0.5);
    model->output = extras ? model->embedding : matrix(&r, c.vocab, c.dim);
    model->ropes[0] = (model_rope){.dims = c.rope_dims,
                                   .base = c.rope_base,
                                   .half_split = c.rope_half_split,
                                   .factors = draw(&r, extras, c.rope_dims / 2, 3, 2)};
    for (model_layer *l = model->layers; l < model->layers + c.n_layers; l++) {
        l->attention_norm = draw(&r, 1, c.dim, 1, 0.5);
        l->ffn_norm = draw(&r, 1, c.dim, 1, 0.5);
        l->q = matrix(&r, q, c.dim);
        l->k = matrix(&r, kv, c.dim);
        l->v = matrix(&r, kv, c.dim);
        l->o = matrix(&r, c.dim, q);
        l->q_bias = draw(&r, extras, q, 0, 1);
        l->k_bias = draw(&r, extras, kv, 0, 1);
        l->v_bias = draw(&r, extras, kv, 0, 1);
        l->window = c.window;
        draw_networks(&r, c, l);
    }
    return model;
}

enum { WIDEST = 1024, LONGEST = 32, DEEPEST = 4 };

typedef struct {
    double at[WIDEST];
} vector;

static double value(const model_tensor *t, size_t index, double absent)
{
    return t && t->rows ? ref_load(REF_F32, t->data, index) : absent;
}

static vector times(const model_tensor *w, const model_tensor *bias, vector x)
{
    vector y = {0};
    for (size_t r = 0; r < w->rows; r++) {
        y.at[r] = value(bias, r, 0);
        for (size_t c = 0; c < w->cols; c++)
            y.at[r] += value(w, r * w->cols + c, 0) * x.at[c];
    }
    return y;
}

static vector plus(vector x, double factor, vector y)
{
    for (size_t i = 0; i < WIDEST; i++)
        x.at[i] += factor * y.at[i];
    return x;
}

static vector normed(const model_config *c, const model_tensor *weight, vector x)
{
    double squares = 0;
    for (size_t i = 0; i < c->dim; i++)
        squares += x.at[i] * x.at[i];
    for (size_t i = 0; i < c->dim; i++)
        x.at[i] *= value(weight, i, 0) / sqrt(squares / (double)c->dim + c->norm_eps);
    return x;
}

static vector turned(const model_file *model, size_t pos, vector x)
{
    const model_config *c = &model->config;
    const model_rope *rope = model->ropes;
    for (size_t head = 0; head < c->n_heads * c->head_dim; head += c->head_dim)
        for (size_t i = 0; i < rope->dims / 2; i++) {
            double frequency = pow(rope->base, -2.0 * (double)i / (double)rope->dims);
            double angle = (double)pos * frequency / value(&rope->factors, i, 1);
            double *a = &x.at[head + (rope->half_split ? i : 2 * i)], old = *a;
            double *b = a + (rope->half_split ? rope->dims / 2 : 1);
            *a = old * cos(angle) - *b * sin(angle);
            *b = old * sin(angle) + *b * cos(angle);
        }
    return x;
}

static vector attended(const model_config *c, vector q, const vector *keys, const vector *values, size_t count)
{
    vector out = {0};
    for (size_t h = 0; h < c->n_heads; h++) {
        size_t own = h * c->head_dim, shared = h / (c->n_heads / c->n_kv_heads) * c->head_dim;
        double weights[LONGEST] = {0}, total = 0;
        for (size_t t = 0; t < count; t++) {
            for (size_t i = 0; i < c->head_dim; i++)
                weights[t] += q.at[own + i] * keys[t].at[shared + i];
            total += weights[t] = exp(weights[t] / sqrt((double)c->head_dim));
        }
        for (size_t t = 0; t < count; t++)
            for (size_t i = 0; i < c->head_dim; i++)
                out.at[own + i] += weights[t] / total * values[t].at[shared + i];
    }
    return out;
}

static vector fed(const model_ffn *ffn, vector x)
{
    vector h = times(&ffn->gate, NULL, x), up = times(&ffn->up, NULL, x);
    for (size_t i = 0; i < ffn->gate.rows; i++)
        h.at[i] = h.at[i] / (1 + exp(-h.at[i])) * up.at[i];
    return times(&ffn->down, NULL, h);
}

static vector mixed(const model_config *c, const model_layer *layer, vector x)
{
    const model_experts *experts = &layer->experts;
    vector scores = times(&experts->router, NULL, x), sum = {0};
    double total = 0;
    for (size_t used = 0; used < c->n_experts_used; used++) {
        size_t best = 0;
        for (size_t e = 0; e < c->n_experts; e++)
            best = scores.at[e] > scores.at[best] ? e : best;
        sum = plus(sum, exp(scores.at[best]),
                   fed(&(model_ffn){experts->gate[best], experts->up[best], experts->down[best]}, x));
        total += exp(scores.at[best]);
        scores.at[best] = -INFINITY;
    }
    return plus((vector){0}, 1 / total, sum);
}

float *toy_logits(const model_file *model, const int32_t *tokens, size_t count)
{
    static vector keys[DEEPEST][LONGEST], values[DEEPEST][LONGEST];
    const model_config *c = &model->config;
    float *logits = g_new(float, count * c->vocab);
    for (size_t pos = 0; pos < count; pos++) {
        vector x = {0};
        for (size_t i = 0; i < c->dim; i++)
            x.at[i] = value(&model->embedding, tokens[pos] * c->dim + i, 0);
        for (size_t l = 0; l < c->n_layers; l++) {
            const model_layer *layer = &model->layers[l];
            vector n = normed(c, &layer->attention_norm, x),
                   q = turned(model, pos, times(&layer->q, &layer->q_bias, n));
            keys[l][pos] = turned(model, pos, times(&layer->k, &layer->k_bias, n));
            values[l][pos] = times(&layer->v, &layer->v_bias, n);
            size_t seen = layer->window ? MIN(layer->window, pos + 1) : pos + 1, first = pos + 1 - seen;
            x = plus(x, 1, times(&layer->o, NULL, attended(c, q, keys[l] + first, values[l] + first, seen)));
            n = normed(c, &layer->ffn_norm, x);
            x = plus(x, 1, c->n_experts ? mixed(c, layer, n) : fed(&layer->ffn, n));
        }
        x = times(&model->output, NULL, normed(c, &model->output_norm, x));
        for (size_t i = 0; i < c->vocab; i++)
            logits[pos * c->vocab + i] = (float)x.at[i];
    }
    return logits;
}

double toy_distance(const float *got, const float *want, size_t count)
{
    double worst = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        worst = isnan(got[i] - want[i]) ? INFINITY : fmax(worst, fabsf(got[i] - want[i]));
        largest = fmax(largest, fabsf(want[i]));
    }
    return worst / largest;
}

dev_info toy_device(int api)
{
    g_autoptr(GError) error = NULL;
    dev_info info;
    test_api(api);
    REQUIRE(dev_enumerate(api, &info, 1, &error), error);
    return info;
}

toy_rig toy_open(const model_file *model, const dev_info *info, model_options options)
{
    g_autoptr(GError) error = NULL;
    toy_rig rig = {.plan = model_plan_new(model, info, &options, &error)};
    REQUIRE(rig.plan, error);
    if (info) {
        rig.device = dev_open(info, &error);
        REQUIRE(rig.device, error);
        rig.launcher = launcher_new(rig.device);
    }
    rig.session = model_session_new(rig.plan, rig.launcher, &error);
    REQUIRE(rig.session, error);
    return rig;
}

void toy_close(toy_rig *rig)
{
    model_session_free(rig->session);
    model_plan_free(rig->plan);
    launcher_free(rig->launcher);
    dev_close(rig->device);
}

void toy_link_stories(void)
{
    ASSERT_EXIT(test_shell("ln -s '%s'/* .", test_shared("data/stories260K")), 0);
}

const char *toy_planes_kernel(const char *more)
{
    test_write("planes.cl",
               "__kernel void planes(__global const uchar *w, __global const float *x, __global float *y, uint k)\n"
               "{\n"
               "    __global const uchar *row = w + get_global_id(0) * (k / 32 * 18);\n"
               "    float sum = 0;\n"
               "    for (uint i = 0; i < k; i++)\n"
               "        sum += vload_half(i / 32, (__global const half *)(row + k / 2)) * x[i] *\n"
               "               ((row[i / 32 * 16 + i % 16] >> (i & 16) / 4 & 15) - 8);\n"
               "    y[get_global_id(0)] = sum;\n"
               "}\n");
    g_autofree char *manifest = g_strconcat("[kernel]\nname = planes\nop = gemv_q4_0\nsource = planes.cl\n"
                                            "entry = planes\nbindings = w, x, y\nparams = k\ngroups = m\nlocal = 1\n"
                                            "layout = w:planes\n",
                                            more, NULL);
    return test_write("planes.ini", manifest);
}

dev_info toy_fusing_device(void)
{
    g_autoptr(GError) error = NULL;
    dev_info info = toy_device(DEV_VULKAN);
    if (!kernel_runs_on(kernel_builtins(op_find("decode_qkv", NULL))->pdata[0], &info, &error))
        test_skip("%s", error->message);
    return info;
}

dev_info toy_as_gpu(dev_info info)
{
    info.kind = DEV_DISCRETE;
    return info;
}
