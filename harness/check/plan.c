#include "check/plan.h"

#include "base/memory.h"
#include "judge/trial.h"
#include "op/pick.h"
#include "op/shape.h"

static bool is_empty(const GPtrArray *array)
{
    return !array || array->len == 0;
}

static bool takes_op(const check_request *request, const op_def *op)
{
    return is_empty(request->ops) || g_ptr_array_find((GPtrArray *)request->ops, op, NULL);
}

static void add_lane(check_plan *plan, const check_request *request, check_lane lane)
{
    if (!takes_op(request, lane.contract->op))
        return;
    lane.listed = g_array_new(false, true, sizeof(op_case));
    lane.pinned = (op_shape){lane.contract->op};
    lane.first = plan->count;
    lane.count = check_lane_fill(plan, request, &lane);
    lane.count += lane.listed->len;
    if (lane.count == 0) {
        g_array_unref(lane.listed);
        return;
    }
    g_autoptr(GError) refusal = NULL;
    op_case first;
    if ((lane.kernel && !kernel_runs_on(lane.kernel, lane.device, &refusal)) ||
        !check_plan_case(plan, &lane, 0, &first, &refusal)) {
        lane.refusal = g_strdup(refusal->message);
        lane.count = 1;
    }
    plan->count += lane.count;
    g_array_append_val(plan->lanes, lane);
}

static void add_kernel(check_plan *plan, const check_request *request, check_lane lane)
{
    const kernel *k = lane.kernel;
    const dev_limits *limits = &lane.device->limits;
    if (!kernel_speaks(k, lane.device->api))
        return;
    if (!lane.group->each_subgroup_size) {
        lane.contract = &k->contract;
        add_lane(plan, request, lane);
        return;
    }
    bool may_vary =
        k->features & DEV_SUBGROUPS && !k->subgroup_size && lane.device->features & DEV_SUBGROUP_SIZE_CONTROL;
    for (uint32_t size = limits->subgroup_min; may_vary && size && size <= limits->subgroup_max; size *= 2) {
        kernel *variant = kernel_copy(k);
        g_ptr_array_add(plan->variants, variant);
        kernel_set(variant, "subgroup_size", size, NULL);
        add_lane(plan, request, (check_lane){lane.device, variant, &variant->contract, lane.group});
    }
}

static void add_group(check_plan *plan, const check_request *request, const dev_info *device, const check_group *group)
{
    for (const op_def *const *op = op_table; *op; op++) {
        if (!takes_op(request, *op))
            continue;
        const GPtrArray *kernels = is_empty(request->kernels) ? kernel_builtins(*op) : request->kernels;
        for (guint i = 0; i < kernels->len; i++)
            if (((const kernel *)kernels->pdata[i])->contract.op == *op)
                add_kernel(plan, request, (check_lane){device, kernels->pdata[i], .group = group});
    }
}

/* A pinned shape must have a meaning for some op in question, and fit this machine. */
static bool check_pinned(const check_request *request, const op_def *op, GError **error)
{
    op_shape pinned = {op}, whole;
    rng r = {0};
    if (!op_shape_read(&pinned, request->shape, error))
        return false;
    if (op_pick_shape(&(op_picker){&(op_contract){op, pinned.given}, &pinned, 0}, &r, &whole))
        return memory_suffices(trial_footprint(&whole), "this shape", error);
    for (int v = 0; v < (int)op_count_variables(op); v++)
        if (!(pinned.given >> v & 1) && !op_is_optional(op, v))
            op_shape_set(&pinned, v, op->variables[v].low);
    return op_shape_finish(&pinned, error);
}

static bool is_in_question(const check_request *request, const op_def *op)
{
    bool has_kernel = is_empty(request->kernels);
    for (guint i = 0; !has_kernel && i < request->kernels->len; i++)
        has_kernel = ((const kernel *)request->kernels->pdata[i])->contract.op == op;
    return has_kernel && takes_op(request, op);
}

static bool check_shape(const check_request *request, GError **error)
{
    const op_def *blamed = NULL;
    size_t candidates = 0;
    for (const op_def *const *op = op_table; *op; op++) {
        if (!is_in_question(request, *op))
            continue;
        if (check_pinned(request, *op, NULL))
            return true;
        bool has_variables = op_shape_read(&(op_shape){*op}, request->shape, NULL);
        candidates++;
        if (has_variables)
            return check_pinned(request, *op, error);
        blamed = *op;
    }
    return candidates == 1 ? check_pinned(request, blamed, error)
                           : fail(error, ERROR_INPUT, "no op takes the shape %s (see `assay list OP`)", request->shape);
}

static void name_plan(check_plan *plan)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < plan->lanes->len; i++) {
        const check_lane *lane = &g_array_index(plan->lanes, check_lane, i);
        g_string_append_printf(text, "%s %s %zu %u", lane->contract->op->name, lane->kernel ? lane->kernel->hash : "",
                               lane->count, lane->group->repeats);
        if (lane->device)
            g_string_append_printf(text, " %s %s %s", lane->device->id, lane->device->driver,
                                   lane->device->driver_version);
        /* A lane's first and last cases stand for its seed, its shapes and its budget. */
        op_case c;
        for (size_t slot = 0; slot < lane->count; slot += MAX(lane->count - 1, 1))
            if (check_plan_case(plan, lane, slot, &c, NULL)) {
                g_autofree char *id = op_case_id(&c);
                g_string_append(text, id);
            }
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_strlcpy(plan->id, digest, sizeof plan->id);
}

static void clear_lane(void *data)
{
    check_lane *lane = data;
    g_free(lane->refusal);
    g_array_unref(lane->listed);
}

check_plan *check_plan_new(const check_request *request, GError **error)
{
    if (request->shape && !check_shape(request, error))
        return NULL;
    check_plan *plan = g_new0(check_plan, 1);
    plan->seed = request->seed;
    plan->variants = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    plan->lanes = g_array_new(false, true, sizeof(check_lane));
    g_array_set_clear_func(plan->lanes, clear_lane);

    const GArray *groups = request->suite->groups;
    guint n_groups = request->only ? MIN(groups->len, 1) : groups->len;
    for (size_t d = 0; d < request->n_devices; d++)
        for (guint g = 0; g < n_groups; g++)
            add_group(plan, request, &request->devices[d], &g_array_index(groups, check_group, g));
    for (guint g = 0; request->hosted && g < n_groups; g++)
        for (guint h = 0; h < request->hosted->len && !g_array_index(groups, check_group, g).each_subgroup_size; h++)
            add_lane(
                plan, request,
                (check_lane){.contract = request->hosted->pdata[h], .group = &g_array_index(groups, check_group, g)});
    name_plan(plan);
    return plan;
}

void check_plan_free(check_plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->lanes);
    g_ptr_array_unref(plan->variants);
    g_free(plan);
}
