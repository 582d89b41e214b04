#include "model/block/rope.h"

#include <math.h>

#include "model/family/architecture.h"
#include "model/load/settings.h"

/* Where the settings of one RoPE stand. */
typedef struct {
    model_source *source;
    const char *object; /* of config.json */
    bool in_gguf;       /* GGUF's keys of scaling hold for it */
} rope_section;

typedef struct {
    char text[160];
} rope_key;

static rope_key inner_key(const rope_section *section, const char *key)
{
    rope_key whole;
    g_snprintf(whole.text, sizeof whole.text, "%s.%s", section->object, key);
    return whole;
}

/* For the keys that transformers 4 kept at the top of config.json. */
static rope_key moved_key(const rope_section *section, const char *key)
{
    rope_key whole;
    g_snprintf(whole.text, sizeof whole.text, "%s.%s|%s", section->object, key, key);
    return whole;
}

static double number(const rope_section *section, const char *key, const char *gguf, double fallback)
{
    return settings_number(section->source, inner_key(section, key).text, gguf, fallback);
}

static rope_section main_section(model_source *s)
{
    const char *object = "rope_parameters";
    if (settings_has(s, "rope_parameters.full_attention", NULL))
        object = "rope_parameters.full_attention";
    if (settings_has(s, "rope_scaling", NULL))
        object = "rope_scaling";
    return (rope_section){.source = s, .object = object, .in_gguf = true};
}

static const char *scaling_type(const rope_section *section)
{
    model_source *s = section->source;
    if (!s->is_folder)
        return section->in_gguf ? settings_text(s, NULL, "rope.scaling.type", "linear") : "none";
    const char *older = settings_text(s, inner_key(section, "type").text, NULL, "default");
    return settings_text(s, inner_key(section, "rope_type").text, NULL, older);
}

static double original_context(const rope_section *section)
{
    model_source *s = section->source;
    return (double)settings_size(s, moved_key(section, "original_max_position_embeddings").text,
                                 "rope.scaling.original_context_length", s->model->config.context,
                                 SETTINGS_MAX_CONTEXT);
}

/* Llama 3's scaling leaves the pairs that turn more than `high` times in the original context, slows those that turn
 * less than `low` times by `factor`, and blends between. Linear scaling is `factor` alone. */
typedef struct {
    double factor, low, high, original_context;
} slowing;

static double slowing_of(const model_rope *rope, slowing by, size_t pair)
{
    if (by.original_context == 0)
        return by.factor;
    double frequency = pow(rope->base, -2.0 * (double)pair / (double)rope->dims);
    double kept = (by.original_context * frequency / (2 * G_PI) - by.low) / (by.high - by.low);
    kept = CLAMP(kept, 0, 1);
    return 1 / (kept + (1 - kept) / by.factor);
}

static void slow_down(model_source *s, model_rope *rope, slowing by)
{
    size_t pairs = rope->dims / 2;
    if (!rope->factors.rows && by.factor == 1)
        return;
    float *factors = MODEL_NEW(s->model, float, pairs);
    if (rope->factors.rows)
        model_tensor_decode(&rope->factors, 0, factors);
    for (size_t i = 0; i < pairs; i++) {
        factors[i] = (float)(slowing_of(rope, by, i) * (rope->factors.rows ? factors[i] : 1));
        if (!(factors[i] > 0 && isnormal(factors[i])))
            source_fail(s, "the RoPE factor of pair %zu is %g, and must be positive", i, factors[i]);
    }
    rope->factors = (model_tensor){
        .type = REF_F32, .rows = 1, .cols = pairs, .data = (const uint8_t *)factors, .name = "RoPE's factors"};
}

/* The pair, as a real number, that turns so many times in the original context. */
static double pair_that_turns(const model_rope *rope, double context, double turns)
{
    return (double)rope->dims * log(context / (turns * 2 * G_PI)) / (2 * log((double)rope->base));
}

static double yarn_gain(double stretch, double weight)
{
    return 1 + 0.1 * weight * log(MAX(stretch, 1));
}

/* The weight of YaRN's gain on all of a head, or 0. */
static double whole_head_weight(const rope_section *section)
{
    double stored = number(section, "mscale_all_dim", "rope.scaling.yarn_log_multiplier", 0);
    return section->source->is_folder ? stored : 10 * stored;
}

static double yarn_magnitude(const rope_section *section, double stretch)
{
    /* GGUF keeps one of the two weights, as they are equal in every model that has them. */
    double all = whole_head_weight(section),
           own = number(section, "mscale", NULL, section->source->is_folder ? 0 : all);
    double usual = own != 0 && all != 0 ? yarn_gain(stretch, own) / yarn_gain(stretch, all) : yarn_gain(stretch, 1);
    return number(section, "attention_factor", "rope.scaling.yarn_attn_factor", usual);
}

static double yarn_stretch(const rope_section *section)
{
    double whole = (double)section->source->model->config.context / original_context(section);
    return number(section, "factor", "rope.scaling.factor", whole);
}

static void read_yarn(const rope_section *section, model_rope *rope)
{
    model_source *s = section->source;
    double stretch = yarn_stretch(section), context = original_context(section);
    double low = pair_that_turns(rope, context, number(section, "beta_fast", "rope.scaling.yarn_beta_fast", 32));
    double high = pair_that_turns(rope, context, number(section, "beta_slow", "rope.scaling.yarn_beta_slow", 1));
    if (settings_flag(s, inner_key(section, "truncate").text, "rope.scaling.yarn_truncate", true)) {
        low = floor(low);
        high = ceil(high);
    }
    low = fmax(low, 0);
    high = fmin(high, (double)rope->dims - 1);
    rope->yarn.stretch = (float)stretch;
    rope->yarn.ramp_low = (float)low;
    rope->yarn.ramp_high = (float)(high == low ? high + 0.001 : high);
    rope->yarn.magnitude = (float)yarn_magnitude(section, stretch);
    if (!(stretch >= 1 && rope->yarn.ramp_low < rope->yarn.ramp_high && isnormal(rope->yarn.magnitude)))
        source_fail(s, "YaRN with a factor of %g, a ramp from pair %g to %g and a gain of %g is not supported", stretch,
                    low, high, rope->yarn.magnitude);
    if (settings_number(s, NULL, "rope.scaling.yarn_ext_factor", 1) != 1)
        source_fail(s, "a yarn_ext_factor other than 1 is not supported");
}

/* GGUF has a further gain, under any scaling. A stretch of 1 leaves the frequencies alone. */
static void amplify(model_rope *rope, double gain)
{
    if (gain == 1)
        return;
    if (rope->yarn.stretch == 0)
        rope->yarn = (ref_yarn){.stretch = 1, .ramp_high = 1, .magnitude = 1};
    rope->yarn.magnitude = (float)(rope->yarn.magnitude * gain);
}

static void read_scaling(const rope_section *section, model_rope *rope)
{
    model_source *s = section->source;
    const char *type = scaling_type(section);
    slowing by = {.factor = 1};
    if (g_str_equal(type, "yarn")) {
        read_yarn(section, rope);
    } else if (g_str_equal(type, "linear")) {
        by.factor = number(section, "factor", "rope.scaling.factor|rope.scale_linear", s->is_folder ? NAN : 1);
        by.factor = by.factor == 0 && !s->is_folder ? 1 : by.factor;
    } else if (g_str_equal(type, "llama3") && s->is_folder) {
        by = (slowing){.factor = number(section, "factor", NULL, NAN),
                       .low = number(section, "low_freq_factor", NULL, NAN),
                       .high = number(section, "high_freq_factor", NULL, NAN),
                       .original_context = original_context(section)};
    } else if (!g_str_equal(type, s->is_folder ? "default" : "none")) {
        source_fail(s, "the RoPE scaling '%s' is not supported (only linear, llama3 and yarn)", type);
    }
    slow_down(s, rope, by);
    amplify(rope, settings_number(s, NULL, "rope.scaling.attn_factor", 1));
}

static model_rope *add_rope(model_source *s, model_rope rope)
{
    if (rope.dims % 2 || !rope.dims)
        source_fail(s, "RoPE turns pairs, and cannot turn %zu values", rope.dims);
    if (rope.base < 1)
        source_fail(s, "the RoPE base is %g, and must be at least 1", rope.base);
    s->model->ropes[s->model->n_ropes] = rope;
    return &s->model->ropes[s->model->n_ropes++];
}

model_rope *rope_read(model_source *s, size_t head_dim)
{
    rope_section section = main_section(s);
    double share = settings_number(s, moved_key(&section, "partial_rotary_factor").text, NULL, 1);
    if (share > 1 || (share < 1 && !s->model->architecture->partial_rope))
        source_fail(s, "partial_rotary_factor in config.json is %g, which this architecture does not support", share);
    size_t usual_dims = (size_t)((double)head_dim * MIN(share, 1));
    model_rope *rope = add_rope(
        s, (model_rope){
               .dims = settings_count(s, NULL, "rope.dimension_count", usual_dims, head_dim),
               .base = (float)settings_number(s, moved_key(&section, "rope_theta").text, "rope.freq_base", 1e4),
               .half_split = s->is_folder || !s->model->architecture->gguf_interleaves,
           });
    if (!s->is_folder && source_peek(s, NULL, "rope_freqs.weight"))
        rope->factors = source_matrix(s, NULL, "rope_freqs.weight", 1, rope->dims / 2);
    if (!s->error)
        read_scaling(&section, rope);
    return rope;
}

void rope_read_for_windows(model_source *s, double usual_base)
{
    const model_rope *first = &s->model->ropes[0];
    rope_section section = {.source = s, .object = "rope_parameters.sliding_attention"};
    double base = settings_number(s, "rope_parameters.sliding_attention.rope_theta|rope_local_base_freq",
                                  "rope.freq_base_swa", usual_base);
    model_rope *rope =
        add_rope(s, (model_rope){.dims = first->dims, .base = (float)base, .half_split = first->half_split});
    if (!s->error)
        read_scaling(&section, rope);
}

double rope_score_factor(model_source *s)
{
    rope_section section = main_section(s);
    if (!g_str_equal(scaling_type(&section), "yarn"))
        return 1;
    double gain = yarn_gain(yarn_stretch(&section), whole_head_weight(&section));
    return gain * gain;
}

graph_view rope_turn(graph *g, const char *name, const model_layer *layer, graph_view x, size_t head_dim)
{
    const model_rope *rope = &g->plan->file->ropes[layer->rope];
    graph_view y = graph_activation(g, x.rows, x.cols);
    g_autofree char *settings = graph_rope_variables(rope);
    graph_add(g, CALL(name, "rope", x, g->angles[layer->rope], y, graph_vector(g, &rope->factors)),
              "n_tokens=%zu,n_heads=%zu,head_dim=%zu,n_rot=%zu,%s", x.rows, x.cols / head_dim, head_dim, rope->dims,
              settings);
    return y;
}
