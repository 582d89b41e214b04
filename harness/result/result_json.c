#include "result/result_json.h"

#include <math.h>

static void optional_integer(codec *c, const char *key, uint64_t *value)
{
    if (codec_has(c, key, *value))
        codec_integer(c, key, value);
}

static void optional_real(codec *c, const char *key, double *value)
{
    if (codec_has(c, key, *value != 0))
        codec_real(c, key, value);
}

static void optional_flag(codec *c, const char *key, bool *value)
{
    if (codec_has(c, key, *value))
        codec_bool(c, key, value);
}

static void optional_enum(codec *c, const char *key, unsigned *value, const char *const *names)
{
    if (codec_has(c, key, *value))
        codec_enum(c, key, value, names);
}

void interval_field(codec *c, const char *name, interval *i)
{
    if (!codec_has(c, name, i->value > 0))
        return;
    g_autofree char *low = g_strconcat(name, "_low", NULL);
    g_autofree char *high = g_strconcat(name, "_high", NULL);
    codec_real(c, name, &i->value);
    codec_real(c, low, &i->low);
    codec_real(c, high, &i->high);
    if (c->reading)
        *i = (interval){.value = i->value, .low = fmin(i->value, i->low), .high = fmax(i->value, i->high)};
}

void ceilings_field(codec *c, ceilings *best)
{
    if (!codec_has(c, "ceilings", best->read_gb_per_s > 0))
        return;
    codec inner = codec_object(c, "ceilings");
    codec_real(&inner, "read_gb_per_s", &best->read_gb_per_s);
    codec_real(&inner, "f32_gflop_per_s", &best->f32_gflop_per_s);
    codec_real(&inner, "dispatch_seconds", &best->dispatch_seconds);
    if (codec_has(&inner, "matrix_gflop_per_s", best->matrix_gflop_per_s > 0))
        codec_real(&inner, "matrix_gflop_per_s", &best->matrix_gflop_per_s);
}

static void element_fields(codec c, result_element *e)
{
    codec_text(&c, "operand", &e->operand);
    codec_integer(&c, "index", &e->index);
    codec_integer(&c, "row", &e->row);
    codec_integer(&c, "col", &e->col);
    codec_real(&c, "got", &e->got);
    codec_real(&c, "expected", &e->expected);
    codec_figure(&c, "ulp", &e->ulp);
    codec_figure(&c, "bound", &e->bound);
}

static void detail_fields(codec *c, result_accuracy *a)
{
    codec_flags(c, "gates", &a->gates, gate_names);
    codec_integer(c, "elements", &a->elements);
    codec_integer(c, "length", &a->length);
    codec_figure(c, "mean_ulp", &a->mean_ulp);
    codec_figure(c, "max_error", &a->max_error);
    codec_figure(c, "max_bound", &a->max_bound);
    codec bins = codec_array(c, "ulp_histogram", &(size_t){ULP_BINS});
    for (int bin = 0; bin < ULP_BINS; bin++)
        codec_integer(&bins, NULL, &a->histogram[bin]);
    if (a->gates >> GATE_NOISE & 1)
        codec_figure(c, "noise", &a->noise);
}

static void accuracy_fields(codec *c, result_accuracy *a)
{
    if (codec_optional(c, "max_ulp", &a->judged)) {
        codec_figure(c, "max_ulp", &a->max_ulp);
        codec_figure(c, "bound_used", &a->bound_used);
    }
    if (codec_optional(c, "ulp_histogram", &a->detailed))
        detail_fields(c, a);
    if (codec_has(c, "worst", a->worst.operand))
        element_fields(codec_object(c, "worst"), &a->worst);
    optional_integer(c, "wrong", &a->wrong);
    codec_text(c, "pattern", &a->pattern);
    codec_texts(c, "map", &a->map);
}

static void timing_fields(codec *c, result_timing *t)
{
    if (codec_has(c, "bytes", t->bytes || t->flops)) {
        codec_integer(c, "bytes", &t->bytes);
        codec_integer(c, "flops", &t->flops);
    }
    optional_integer(c, "period", &t->period);
    interval_field(c, "seconds", &t->seconds);
    optional_real(c, "seconds_least", &t->least_seconds);
    optional_real(c, "gb_per_s", &t->gb_per_s);
    if (codec_has(c, "gflop_per_s", t->least_seconds > 0))
        codec_real(c, "gflop_per_s", &t->gflop_per_s);
    if (codec_has(c, "samples", t->samples)) {
        codec_integer(c, "samples", &t->samples);
        codec_real(c, "noise", &t->noise);
    }
    optional_real(c, "drift", &t->drift);
    if (codec_has(c, "warnings", t->warnings))
        codec_flags(c, "warnings", &t->warnings, warning_names);
    optional_real(c, "read_share", &t->read_share);
    if (codec_has(c, "roofline_share", t->roofline_share > 0)) {
        codec_real(c, "roofline_share", &t->roofline_share);
        codec_enum(c, "roofline", &t->roofline, ceiling_names);
    }
    codec_text(c, "versus", &t->versus);
    interval_field(c, "ratio", &t->ratio);
    optional_flag(c, "ratio_of_cpu_time", &t->ratio_of_cpu_time);
    optional_enum(c, "change", &t->change, change_names);
    interval_field(c, "cpu_seconds", &t->cpu_seconds);
    optional_real(c, "cpu_seconds_calm", &t->cpu_seconds_calm);
    optional_real(c, "arithmetic_cpu_time", &t->arithmetic_cpu_time);
    optional_real(c, "dispatch_cpu_time", &t->dispatch_cpu_time);
    interval_field(c, "yardsticks", &t->yardsticks);
    interval_field(c, "hot_seconds", &t->hot_seconds);
    optional_real(c, "hot_gb_per_s", &t->hot_gb_per_s);
    optional_flag(c, "winner", &t->winner);
    optional_flag(c, "kept", &t->kept);
}

/* A text that readers take for granted. */
static void name_field(codec *c, const char *key, char **name)
{
    codec_text(c, key, name);
    if (c->reading && !*name)
        *name = g_strdup("");
}

static void node_fields(codec c, result_node *node)
{
    name_field(&c, "node", &node->node);
    name_field(&c, "op", &node->op);
    name_field(&c, "kernel", &node->kernel);
    codec_integer(&c, "count", &node->count);
    codec_real(&c, "seconds", &node->seconds);
    codec_real(&c, "share", &node->share);
    codec_integer(&c, "bytes", &node->bytes);
    codec_integer(&c, "flops", &node->flops);
}

static void model_fields(codec *c, result_model *m)
{
    name_field(c, "model", &m->name);
    codec_integer(c, "tokens", &m->tokens);
    codec_integer(c, "depth", &m->depth);
    codec_text(c, "weights", &m->weights);
    codec_text(c, "cache", &m->cache);
    codec_text(c, "activations", &m->activations);
    optional_flag(c, "overlap", &m->overlap);
    codec_integer(c, "batch", &m->batch);
    codec_real(c, "tokens_per_s", &m->tokens_per_s);
    codec_real(c, "mean_tokens_per_s", &m->mean_tokens_per_s);
    codec repeats = codec_array(c, "repeats_tokens_per_s", &m->n_repeats);
    if (c->reading)
        m->repeats = g_new0(double, m->n_repeats);
    for (size_t i = 0; i < m->n_repeats; i++)
        codec_real(&repeats, NULL, &m->repeats[i]);
    optional_integer(c, "token_bytes", &m->token_bytes);
    codec_integer(c, "device_bytes", &m->device_bytes);
    if (!codec_has(c, "profile", m->n_profile))
        return;
    codec nodes = codec_array(c, "profile", &m->n_profile);
    if (c->reading)
        m->profile = g_new0(result_node, m->n_profile);
    for (size_t i = 0; i < m->n_profile; i++)
        node_fields(codec_object(&nodes, NULL), &m->profile[i]);
    codec_real(c, "profile_seconds", &m->profile_seconds);
}

static void figure_fields(codec *c, dev_figures *figures)
{
    codec common = codec_object(c, "figures");
    for (dev_figure f = 0; f < DEV_FIGURE_COUNT; f++)
        if (codec_has(&common, dev_figure_names[f], dev_figures_have(figures, f))) {
            figures->known |= 1U << f;
            codec_integer(&common, dev_figure_names[f], &figures->value[f]);
        }
    codec all = codec_array(c, "driver_figures", &figures->n_own);
    figures->n_own = MIN(figures->n_own, DEV_MAX_OWN_FIGURES);
    for (size_t i = 0; i < figures->n_own; i++) {
        codec one = codec_object(&all, NULL);
        codec_chars(&one, "name", figures->own[i].name);
        codec_real(&one, "value", &figures->own[i].value);
    }
}

static void finding_fields(codec *c, test_result *r)
{
    codec_enum(c, "status", &r->status, status_names);
    optional_enum(c, "gate", &r->gate, gate_names);
    codec_text(c, "message", &r->message);
    optional_enum(c, "edge", &r->edge, op_edge_names);
    optional_flag(c, "warned", &r->warned);
    optional_flag(c, "noted", &r->noted);
    optional_enum(c, "phase", &r->phase, crash_phase_names);
    codec_texts(c, "backtrace", &r->backtrace);
    codec_text(c, "values", &r->values);
    accuracy_fields(c, &r->accuracy);
    codec_text(c, "replay", &r->replay);
}

static void result_fields(codec c, test_result *r)
{
    name_field(&c, "case", &r->case_id);
    name_field(&c, "op", &r->op);
    name_field(&c, "kernel", &r->kernel);
    codec_text(&c, "kernel_hash", &r->kernel_hash);
    name_field(&c, "device", &r->device);
    codec_text(&c, "rounds", &r->rounds);
    codec_text(&c, "waives", &r->waives);
    codec_text(&c, "shape", &r->shape);
    if (codec_optional(&c, "index", &r->numbered))
        codec_integer(&c, "index", &r->index);
    optional_real(&c, "duration", &r->duration);
    finding_fields(&c, r);
    timing_fields(&c, &r->timing);
    if (codec_has(&c, "tokens", r->model.name))
        model_fields(&c, &r->model);
    ceilings_field(&c, &r->ceilings);
    codec_text(&c, "pass", &r->pass);
    if (codec_has(&c, "figures", r->figures)) {
        if (c.reading)
            r->figures = g_new0(dev_figures, 1);
        figure_fields(&c, r->figures);
    }
    if (codec_optional(&c, "flaky", &r->rerun))
        codec_bool(&c, "flaky", &r->flaky);
    if (codec_has(&c, "shrunk", r->shrunk)) {
        codec inner = codec_object(&c, "shrunk");
        if (c.reading)
            r->shrunk = result_new();
        name_field(&inner, "case", &r->shrunk->case_id);
        finding_fields(&inner, r->shrunk);
    }
    codec_text(&c, "condition", &r->condition);
    codec_text(&c, "repro", &r->repro);
    codec_text(&c, "manifest", &r->manifest);
    optional_enum(&c, "outcome", &r->outcome, outcome_names);
}

json_t *result_to_json(const test_result *r)
{
    codec c = codec_writer();
    result_fields(c, (test_result *)r);
    return c.json;
}

test_result *result_from_json(const json_t *json)
{
    test_result *r = result_new();
    result_fields(codec_reader(json), r);
    return r;
}

void results_field(codec *c, const char *key, GPtrArray *results)
{
    size_t count = results->len;
    codec items = codec_array(c, key, &count);
    for (size_t i = 0; i < count; i++) {
        if (c->reading)
            g_ptr_array_add(results, result_new());
        result_fields(codec_object(&items, NULL), results->pdata[i]);
    }
}
