#include "model/plan.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "judge/trial.h"
#include "kernel/launch.h"
#include "model/choose.h"
#include "model/forward.h"
#include "op/compose/compose.h"
#include "op/shape.h"

/* Kernels index a binding with 32 bits. */
static const uint64_t LARGEST_PIECE = 1ULL << 31;
/* Of one pass's logits, which the device and the host each hold. */
static const uint64_t LARGEST_LOGITS = 128 << 20;

void model_plan_free(model_plan *plan)
{
    if (!plan)
        return;
    g_hash_table_unref(plan->weights);
    g_hash_table_unref(plan->named);
    g_ptr_array_unref(plan->states);
    g_hash_table_unref(plan->rankings);
    g_hash_table_unref(plan->overlapping);
    g_ptr_array_unref(plan->kept);
    g_free(plan->device);
    g_free(plan);
}

static void settle_types(model_plan *plan)
{
    model_options *options = &plan->options;
    const model_layer *first = plan->file->layers;
    ref_type stored = first->experts.up ? first->experts.up->type : first->ffn.up.type;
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

static void settle_context(model_plan *plan)
{
    size_t own = plan->file->config.context;
    plan->summary.context = plan->options.context ? plan->options.context : own;
    if (!plan->options.past_context)
        plan_limit_context(plan, own, "the model's context");
}

/* A batch's activations are one token's, that many times. */
static void limit_batch(model_plan *plan, const graph *decode)
{
    uint64_t widest = 1;
    for (size_t i = 0; i < decode->activations->len; i++) {
        const graph_tensor *tensor = decode->activations->pdata[i];
        if (tensor != decode->logits.tensor)
            widest = MAX(widest, tensor->bytes);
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
    for (size_t i = 0; i < replacements->len; i++) {
        size_t alone = nodes_on(decode, replacements->pdata[i]), batched = nodes_on(prefill, replacements->pdata[i]);
        if (batched && !alone)
            return false;
        bypassed |= batched < alone;
    }
    return bypassed;
}

static bool replaces_an_op_of(const model_plan *plan, const graph *g)
{
    for (size_t n = 0; n < g->nodes->len; n++)
        if (choose_replaces_op(plan, graph_node_at(g, n)->place.shape.op))
            return true;
    return false;
}

/* Rules out the layouts that would keep these nodes from their kernels. A product of one token that may yet be fused
 * rules out none: it chooses first. */
static void limit_layouts(model_plan *plan, const graph *g)
{
    for (size_t n = 0; plan->device && n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        if (!plan->fuses || !(graph_node_is(node, "gemv") || graph_node_is(node, "gemv_q4_0")))
            choose_narrow_layouts(plan, node);
    }
}

/* Looks at the plain nodes of decode and prefill before any weight has a layout, so that both find kernels. */
static bool survey(model_plan *plan, GError **error)
{
    g_autoptr(graph) decode = forward_graph(plan, 1, MODEL_ARGMAX, true, error);
    if (!decode)
        return false;
    limit_batch(plan, decode);
    g_autoptr(graph) prefill = forward_graph(plan, plan->summary.batch, MODEL_ARGMAX, true, error);
    if (!prefill)
        return false;
    if (batches_bypass(plan->options.replacements, decode, prefill))
        plan->summary.batch = 1;
    bool batches = plan->summary.batch > 1;
    plan->fuses = plan->device && !replaces_an_op_of(plan, decode) && !(batches && replaces_an_op_of(plan, prefill));
    limit_layouts(plan, decode);
    if (batches)
        limit_layouts(plan, prefill);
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

static ref_rounding narrowest_rounding(const graph *g)
{
    ref_rounding narrowest = REF_ROUND_NONE;
    for (size_t n = 0; g->plan->device && n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        narrowest =
            MAX(narrowest, compose_quantises(&node->place.shape) ? REF_ROUND_Q8 : choose_narrowest(node->place.kernel));
        /* A node that moves may get another kernel further on. */
        op_shape last = graph_shape_at(node, g->plan->summary.context - g->n_tokens);
        const kernel *k = choose_kernel(g->plan, node, &last, NULL);
        if (k)
            narrowest = MAX(narrowest, choose_narrowest(k));
    }
    return narrowest;
}

static bool may_overlap(const model_plan *plan)
{
    if (!plan->device || plan->device->validated)
        return false;
    model_overlap wish = plan->options.overlap;
    return wish == MODEL_OVERLAP_DEFAULT ? plan->device->kind != DEV_SOFTWARE : wish == MODEL_OVERLAP_ON;
}

/* Decode is built first, and so has the first choice of layouts. */
static bool summarize(model_plan *plan, GError **error)
{
    model_summary *summary = &plan->summary;
    summary->overlaps = may_overlap(plan);
    g_autoptr(graph) decode = forward_graph(plan, 1, MODEL_ARGMAX, false, error);
    g_autoptr(graph) prefill = decode ? forward_graph(plan, summary->batch, MODEL_ARGMAX, false, error) : NULL;
    if (!prefill)
        return false;
    summary->overlaps = decode->has_relay;
    if (plan->options.overlap == MODEL_OVERLAP_ON && !summary->overlaps)
        return fail(error, ERROR_UNSUPPORTED,
                    "the dispatches of %s cannot overlap here: that takes Vulkan without its validation layer, "
                    "and fused nodes in every layer",
                    plan->file->name);
    for (size_t slot = 0; slot < plan->kept->len; slot++) {
        const graph_tensor *tensor = plan->kept->pdata[slot];
        if (tensor->kind == TENSOR_WEIGHT && tensor->needed)
            summary->weight_bytes += tensor->bytes;
    }
    summary->work_bytes = work_bytes(decode) + work_bytes(prefill);
    ref_rounding alone = narrowest_rounding(decode), batched = narrowest_rounding(prefill);
    summary->activations = MAX(alone, batched) < REF_ROUND_TF32 ? "f32" : ref_rounding_names[MAX(alone, batched)];
    return true;
}

model_plan *model_plan_new(const model_file *file, const dev_info *device, const model_options *options, GError **error)
{
    static const GPtrArray none = {0};
    g_autoptr(model_plan) plan = g_new(model_plan, 1);
    *plan = (model_plan){.file = file,
                         .device = device ? g_memdup2(device, sizeof *device) : NULL,
                         .options = *options,
                         .piece_bytes = largest_piece(device),
                         .kept = g_ptr_array_new_with_free_func(g_free),
                         .states = g_ptr_array_new(),
                         .named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .weights = g_hash_table_new(weight_hash, weight_equal),
                         .overlapping = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)kernel_free),
                         .rankings = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                                           (GDestroyNotify)g_ptr_array_unref)};
    if (!options->replacements)
        plan->options.replacements = &none;
    settle_types(plan);
    settle_context(plan);
    if (!survey(plan, error) || !summarize(plan, error))
        return NULL;
    return g_steal_pointer(&plan);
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

/* Only the nodes of one request are counted: the uses from `known` on. */
static void add_use(GArray *uses, size_t known, const model_use *use)
{
    for (size_t i = 0; i < uses->len; i++) {
        model_use *other = &g_array_index(uses, model_use, i);
        if (other->kernel == use->kernel && memcmp(&other->shape, &use->shape, sizeof use->shape) == 0) {
            other->n_nodes += i >= known;
            return;
        }
    }
    g_array_append_vals(uses, use, 1);
}

bool model_plan_uses(model_plan *plan, const model_request *request, GArray *uses, GError **error)
{
    size_t n_tokens = CLAMP(request->n_tokens, 1, plan_batch(plan, request->output)), known = uses->len;
    g_autoptr(graph) g = forward_graph(plan, n_tokens, request->output, false, error);
    for (size_t n = 0; g && n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        model_use use = {
            .shape = graph_shape_at(node, request->pos), .name = node->place.name, .n_nodes = 1, .moves = node->moves};
        use.kernel = plan->device ? choose_kernel(plan, node, &use.shape, error) : NULL;
        if (plan->device && !use.kernel)
            return false;
        use.replaced = choose_is_replacement(plan, use.kernel);
        add_use(uses, known, &use);
    }
    return g != NULL;
}
