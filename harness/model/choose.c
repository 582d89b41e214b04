#include "model/choose.h"

#include "kernel/overlap.h"
#include "op/shape.h"

ref_rounding choose_narrowest(const kernel *k)
{
    return MAX(op_contract_coarsest(&k->contract, true), op_contract_coarsest(&k->contract, false));
}

bool choose_is_replacement(const model_plan *plan, const kernel *k)
{
    return g_ptr_array_find((GPtrArray *)plan->options.replacements, k, NULL);
}

bool choose_replaces_op(const model_plan *plan, const op_def *op)
{
    const GPtrArray *replacements = plan->options.replacements;
    for (size_t i = 0; i < replacements->len; i++)
        if (((const kernel *)replacements->pdata[i])->contract.op == op)
            return true;
    return false;
}

static bool takes(const model_plan *plan, const kernel *k, const op_shape *shape)
{
    /* A model's tensors lie apart, and only an input that is just like the output can be copied there first. */
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (k->contract.in_place[o] && !op_contract_is_exactly_in_place(&k->contract, o))
            return false;
    return k->contract.op == shape->op && kernel_runs_on(k, plan->device, NULL) &&
           kernel_fits(k, plan->device, shape, 0, NULL);
}

static bool is_precise_enough(const model_plan *plan, const kernel *k)
{
    return plan->options.activations == MODEL_ACTIVATIONS_Q8 || choose_narrowest(k) < REF_ROUND_TF32;
}

/* The user's kernels, then the built-in ones from the likely fastest down, each after a tuning's choice for it. */
static GPtrArray *rank(const model_plan *plan, const op_shape *shape)
{
    const model_options *options = &plan->options;
    GPtrArray *ranking = g_ptr_array_new();
    for (size_t i = 0; i < options->replacements->len; i++)
        if (takes(plan, options->replacements->pdata[i], shape))
            g_ptr_array_add(ranking, options->replacements->pdata[i]);
    g_autoptr(GPtrArray) builtins = kernel_candidates(plan->device, shape);
    for (size_t i = 0; i < builtins->len; i++) {
        if (!is_precise_enough(plan, builtins->pdata[i]))
            continue;
        const kernel *tuned = options->tuned ? options->tuned(options->tuned_context, shape, builtins->pdata[i]) : NULL;
        if (tuned && takes(plan, tuned, shape) && is_precise_enough(plan, tuned))
            g_ptr_array_add(ranking, (void *)tuned);
        g_ptr_array_add(ranking, builtins->pdata[i]);
    }
    return ranking;
}

static const GPtrArray *ranking_of(model_plan *plan, const op_shape *shape)
{
    g_autoptr(GBytes) key = g_bytes_new(shape, sizeof *shape);
    if (!g_hash_table_contains(plan->rankings, key))
        g_hash_table_insert(plan->rankings, g_bytes_ref(key), rank(plan, shape));
    return g_hash_table_lookup(plan->rankings, key);
}

op_layout choose_layout(const kernel *k, const graph_node *node, int operand)
{
    const graph_tensor *tensor = node->operands[operand].tensor;
    return k && tensor ? op_layout_for(k->contract.layout[operand], tensor->weight.type) : OP_LAYOUT_PLAIN;
}

static bool layouts_agree(const graph_node *node, const kernel *k)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const graph_tensor *tensor = node->operands[o].tensor;
        if (tensor && tensor->kind == TENSOR_WEIGHT && !(tensor->layouts >> choose_layout(k, node, o) & 1))
            return false;
    }
    return true;
}

static int forms_known(const kernel *k)
{
    return k ? __builtin_popcountll(op_contract_variables(&k->contract)) : -1;
}

/* Gives the reason of the least demanding built-in kernel: the portable one that knows the most forms. */
static const kernel *explain_lack(const model_plan *plan, const graph_node *node, const op_shape *shape, GError **error)
{
    const GPtrArray *builtins = kernel_builtins(shape->op);
    const kernel *nearest = NULL;
    for (size_t i = 0; i < builtins->len; i++) {
        const kernel *k = builtins->pdata[i];
        if (!k->features && kernel_speaks(k, plan->device->api) && forms_known(k) > forms_known(nearest))
            nearest = k;
    }
    g_autoptr(GError) cause = NULL;
    if (nearest && kernel_runs_on(nearest, plan->device, &cause))
        kernel_fits(nearest, plan->device, shape, 0, &cause);
    g_autofree char *text = op_shape_text(shape, ',');
    return fail_null(error, ERROR_UNSUPPORTED, "no kernel on %s takes the node '%s', %s at %s%s%s", plan->device->id,
                     node->place.name, shape->op->name, text, cause ? ": " : "", cause ? cause->message : "");
}

const kernel *choose_overlapping(model_plan *plan, const kernel *k)
{
    if (k->overlaps || choose_is_replacement(plan, k) || !kernel_can_overlap(k))
        return k;
    if (!g_hash_table_contains(plan->overlapping, k))
        g_hash_table_insert(plan->overlapping, (void *)k, kernel_overlapping(k));
    const kernel *copy = g_hash_table_lookup(plan->overlapping, k);
    return overlap_fits(copy, plan->device, NULL) ? copy : k;
}

const kernel *choose_kernel(model_plan *plan, const graph_node *node, const op_shape *shape, GError **error)
{
    const GPtrArray *ranking = ranking_of(plan, shape);
    for (size_t i = 0; i < ranking->len; i++)
        if (layouts_agree(node, ranking->pdata[i]))
            return node->overlaps ? choose_overlapping(plan, ranking->pdata[i]) : ranking->pdata[i];
    return error ? explain_lack(plan, node, shape, error) : NULL;
}

void choose_narrow_layouts(model_plan *plan, const graph_node *node)
{
    const GPtrArray *ranking = ranking_of(plan, &node->place.shape);
    unsigned layouts[OP_MAX_OPERANDS] = {0};
    for (size_t i = 0; i < ranking->len; i++) {
        const kernel *k = ranking->pdata[i];
        if (!layouts_agree(node, k))
            continue;
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            layouts[o] |= 1U << choose_layout(k, node, o);
        if (choose_is_replacement(plan, k))
            break;
    }
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (node->operands[o].tensor && layouts[o])
            node->operands[o].tensor->layouts &= layouts[o];
}
