#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "judge/trial.h"
#include "model/planning.h"
#include "op/shape.h"

/* Kernels index a binding with 32 bits. */
static const uint64_t LARGEST_PIECE = 1ULL << 31;
/* Of one pass's logits, which the device and the host each hold. */
static const uint64_t LARGEST_LOGITS = 128 << 20;

static void kept_free(void *data)
{
    graph_tensor *tensor = data;
    g_free((void *)tensor->weight.parts);
    g_free(tensor);
}

void model_plan_free(model_plan *plan)
{
    if (!plan)
        return;
    g_hash_table_unref(plan->weights);
    g_hash_table_unref(plan->rankings);
    g_ptr_array_unref(plan->kept);
    g_free(plan->device);
    g_free(plan);
}

static void settle_types(model_plan *plan)
{
    model_options *options = &plan->options;
    ref_type stored = plan->file->layers[0].ffn->up.type;
    bool narrow =
        plan->device && plan->device->kind != DEV_SOFTWARE && !options->quantize && ref_formats[stored].n_scales;
    if (options->cache == MODEL_CACHE_DEFAULT)
        options->cache = narrow ? MODEL_CACHE_F16 : MODEL_CACHE_F32;
    if (options->activations == MODEL_ACTIVATIONS_DEFAULT)
        options->activations = narrow ? MODEL_ACTIVATIONS_Q8 : MODEL_ACTIVATIONS_F32;
    plan->summary.cache = options->cache == MODEL_CACHE_F16 ? REF_F16 : REF_F32;
    bool q8_experts = options->quantize == REF_I8 && plan->file->config.n_experts;
    ref_type quantized = q8_experts ? REF_Q8_0 : options->quantize;
    plan->summary.weights = quantized ? quantized : stored;
    plan->padding = ref_formats[quantized].block_values;
}

/* Room is left for guard zones, so that any node can also be checked. */
static uint64_t largest_piece(const dev_info *device)
{
    if (!device)
        return UINT64_MAX;
    uint64_t limit = MIN(LARGEST_PIECE, MIN(device->limits.binding_bytes, device->limits.buffer_bytes));
    return (limit - MIN(2 * GUARD_BYTES, limit / 8)) / 16 * 16;
}

static void limit_context(model_summary *summary, uint64_t limit, const char *cause)
{
    if (limit && limit < summary->context) {
        summary->context = limit;
        summary->context_limit = cause;
    }
}

static void keep_caches(model_plan *plan)
{
    const model_config *c = &plan->file->config;
    model_summary *summary = &plan->summary;
    uint64_t row_bytes = ref_bytes(summary->cache, c->n_kv_heads * c->head_dim);
    summary->context = plan->options.context ? plan->options.context : c->context;
    if (!plan->options.past_context)
        limit_context(summary, c->context, "the model's context");
    limit_context(summary, c->window, "the model's sliding window");
    limit_context(summary, plan->piece_bytes / row_bytes, "what one binding of the device holds of a layer's cache");
    for (size_t slot = 0; slot < 2 * c->n_layers; slot++) {
        graph_tensor cache = {TENSOR_CACHE, round_up(summary->context * row_bytes, 16), slot, .needed = true};
        g_ptr_array_add(plan->kept, g_memdup2(&cache, sizeof cache));
    }
}

/* A batch's activations are one token's, that many times. */
static void limit_batch(model_plan *plan, const graph *decode)
{
    uint64_t widest = 1;
    for (size_t i = 0; i < decode->activations->len; i++) {
        const graph_tensor *tensor = decode->activations->pdata[i];
        widest = tensor == decode->logits.tensor ? widest : MAX(widest, tensor->bytes);
    }
    size_t wanted = MIN(plan->options.batch ? plan->options.batch : MODEL_BATCH, plan->summary.context);
    plan->summary.batch = CLAMP(plan->piece_bytes / widest, 1, wanted);
}

static size_t nodes_on(const graph *g, const kernel *k)
{
    size_t count = 0;
    for (size_t n = 0; n < g->nodes->len; n++)
        count += graph_node_at(g, n)->place.kernel == k;
    return count;
}

/* Whether batches would bypass a replacement. They stay if another one runs in batches alone. */
static bool batches_bypass(const GPtrArray *replacements, const graph *decode, const graph *prefill)
{
    bool bypassed = false;
    for (size_t i = 0; replacements && i < replacements->len; i++) {
        size_t alone = nodes_on(decode, replacements->pdata[i]), batched = nodes_on(prefill, replacements->pdata[i]);
        if (batched && !alone)
            return false;
        bypassed |= batched < alone;
    }
    return bypassed;
}

static void heed_nodes(model_plan *plan, const graph *g)
{
    for (size_t n = 0; plan->device && n < g->nodes->len; n++) {
        choose_narrow_layouts(plan, graph_node_at(g, n));
        plan->fuses &= !choose_replaces_op(plan, graph_node_at(g, n)->place.shape.op);
    }
}

/* Looks at the plain nodes of decode and prefill before any weight has a layout, so that both find kernels. */
static bool survey(model_plan *plan, GError **error)
{
    g_autoptr(graph) decode = graph_new(plan, 1, MODEL_ARGMAX, true, error);
    if (!decode)
        return false;
    limit_batch(plan, decode);
    g_autoptr(graph) prefill = graph_new(plan, plan->summary.batch, MODEL_ARGMAX, true, error);
    if (!prefill)
        return false;
    if (batches_bypass(plan->options.replacements, decode, prefill))
        plan->summary.batch = 1;
    heed_nodes(plan, decode);
    if (plan->summary.batch > 1)
        heed_nodes(plan, prefill);
    uint64_t room = MIN(plan->piece_bytes, LARGEST_LOGITS) / decode->logits.tensor->bytes;
    plan->logits_batch = CLAMP(room, 1, plan->summary.batch);
    return true;
}

static uint64_t work_bytes(const graph *g)
{
    uint64_t activations = 0, scratch = 0;
    for (size_t slot = 0; slot < g->slots->len; slot++)
        activations += ((const graph_tensor *)g->slots->pdata[slot])->bytes;
    for (size_t n = 0; g->plan->device && n < g->nodes->len; n++) {
        const model_place *place = &graph_node_at(g, n)->place;
        uint64_t bytes = 0;
        launch_scratch_bytes(place->kernel, g->plan->device, &place->shape, &bytes, NULL);
        scratch = MAX(scratch, bytes);
    }
    return activations + scratch;
}

/* A node that moves may get another kernel further on. */
static ref_rounding narrowest_anywhere(const graph *g)
{
    ref_rounding narrowest = g->narrowest;
    for (size_t n = 0; g->plan->device && n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        op_shape last = graph_shape_at(node, g->plan->summary.context - g->n_tokens);
        const kernel *k = choose_kernel(g->plan, node, &last, NULL);
        narrowest = k ? MAX(narrowest, choose_narrowest(k)) : narrowest;
    }
    return narrowest;
}

/* Decode is built first, and so has the first choice of layouts. */
static bool summarize(model_plan *plan, GError **error)
{
    model_summary *summary = &plan->summary;
    g_autoptr(graph) decode = graph_new(plan, 1, MODEL_ARGMAX, false, error);
    g_autoptr(graph) prefill = decode ? graph_new(plan, summary->batch, MODEL_ARGMAX, false, error) : NULL;
    if (!prefill)
        return false;
    for (size_t slot = 0; slot < plan->kept->len; slot++) {
        const graph_tensor *tensor = plan->kept->pdata[slot];
        *(tensor->kind == TENSOR_CACHE ? &summary->cache_bytes : &summary->weight_bytes) +=
            tensor->needed ? tensor->bytes : 0;
    }
    summary->work_bytes = work_bytes(decode) + work_bytes(prefill);
    for (size_t n = 0; n < decode->nodes->len; n++)
        summary->token_bytes += (uint64_t)op_shape_bytes(&graph_node_at(decode, n)->place.shape);
    ref_rounding alone = narrowest_anywhere(decode), batched = narrowest_anywhere(prefill);
    summary->activations = MAX(alone, batched) < REF_ROUND_TF32 ? "f32" : ref_rounding_names[MAX(alone, batched)];
    return true;
}

model_plan *model_plan_new(const model_file *file, const dev_info *device, const model_options *options, GError **error)
{
    ref_type quantize = options->quantize;
    if (quantize && quantize != REF_Q4_0 && quantize != REF_Q8_0 && quantize != REF_I8)
        return fail_null(error, ERROR_INPUT, "weights cannot be quantised to %s", ref_type_names[quantize]);
    g_autoptr(model_plan) plan = g_new(model_plan, 1);
    *plan = (model_plan){.file = file,
                         .device = device ? g_memdup2(device, sizeof *device) : NULL,
                         .options = *options,
                         .piece_bytes = largest_piece(device),
                         .fuses = device,
                         .kept = g_ptr_array_new_with_free_func(kept_free),
                         .weights = g_hash_table_new(weight_hash, weight_equal),
                         .rankings = choose_rankings_new()};
    settle_types(plan);
    keep_caches(plan);
    return survey(plan, error) && summarize(plan, error) ? g_steal_pointer(&plan) : NULL;
}

const model_summary *model_plan_summary(const model_plan *plan)
{
    return &plan->summary;
}

bool model_plan_fits(const model_plan *plan, uint64_t taken, GError **error)
{
    if (!plan->device)
        return true;
    const model_summary *s = &plan->summary;
    uint64_t needed = s->weight_bytes + s->cache_bytes + s->work_bytes, all = plan->device->limits.memory_bytes;
    uint64_t room = all - MIN(all, taken);
    if (plan->device->kind == DEV_SOFTWARE)
        room = MIN(room, memory_available());
    return needed <= room ||
           fail(error, ERROR_UNSUPPORTED,
                "%s needs %s (%s of weights, %s of cache for %zu positions, %s to work in), and %s has %s",
                plan->file->name, text_bytes((double)needed).text, text_bytes((double)s->weight_bytes).text,
                text_bytes((double)s->cache_bytes).text, s->context, text_bytes((double)s->work_bytes).text,
                plan->device->id, text_bytes((double)room).text);
}

static model_use *find_use(GArray *uses, const model_use *wanted)
{
    for (model_use *use = (model_use *)uses->data; use && use < (model_use *)uses->data + uses->len; use++)
        if (use->kernel == wanted->kernel && memcmp(&use->shape, &wanted->shape, sizeof use->shape) == 0)
            return use;
    return NULL;
}

bool model_plan_uses(model_plan *plan, const model_request *request, GArray *uses, GError **error)
{
    size_t n_tokens = CLAMP(request->n_tokens, 1, plan_batch(plan, request->output)), known = uses->len;
    g_autoptr(graph) g = graph_new(plan, n_tokens, request->output, false, error);
    for (size_t n = 0; g && n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        model_use use = {graph_shape_at(node, request->pos), NULL, node->place.name, 1, node->moves};
        if (plan->device && !(use.kernel = choose_kernel(plan, node, &use.shape, error)))
            return false;
        use.replaced = choose_is_replacement(plan, use.kernel);
        model_use *same = find_use(uses, &use);
        if (!same)
            g_array_append_val(uses, use);
        else if (same >= (model_use *)uses->data + known)
            same->n_nodes++;
    }
    return g;
}
