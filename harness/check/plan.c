#include "check/plan.h"

#include "base/memory.h"
#include "check/trial.h"
#include "op/pick.h"
#include "op/shape.h"

enum { DEFAULT_CASES = 24, DRAWS_WITHIN_LIMITS = 50 };

/* Each case has a stream of its own, so that any of them can be made without those before it. */
static rng stream_for(const check_plan *plan, const op_def *op, const char *label, size_t number)
{
    g_autofree char *name = g_strdup_printf("%s %s %zu", op->name, label, number);
    return rng_stream(plan->seed, name);
}

static uint64_t short_seed(rng *r)
{
    return rng_below(r, 100000);
}

/* An expression that fails is left for the run to report. */
static bool within_limits(const check_lane *lane, const op_shape *shape, GError **error)
{
    GError *cause = NULL;
    if (!lane->kernel || kernel_fits(lane->kernel, lane->device, shape, CHECK_GUARD_BYTES, &cause))
        return true;
    bool faulty = error_is(cause, ERROR_INPUT);
    g_propagate_error(faulty ? NULL : error, cause);
    return faulty;
}

static bool fail_to_pick(const check_lane *lane, GError **error)
{
    op_shape whole = lane->pinned;
    if (op_shape_finish(&whole, NULL) && !op_contract_accepts(lane->contract, &whole, error))
        return false;
    return fail(error, ERROR_UNSUPPORTED, "no shape was found that the kernel takes%s%s",
                lane->contract->where ? ": it needs " : "", lane->contract->where ? lane->contract->where : "");
}

bool check_plan_case(const check_plan *plan, const check_lane *lane, size_t slot, op_case *c, GError **error)
{
    if (lane->refusal)
        return fail(error, ERROR_UNSUPPORTED, "%s", lane->refusal);
    if (slot < lane->listed->len) {
        *c = g_array_index(lane->listed, op_case, slot);
        return true;
    }
    const op_def *op = lane->contract->op;
    g_autofree char *label = g_strdup_printf("random %g", lane->group->budget);
    rng r = stream_for(plan, op, label, slot - lane->listed->len);
    c->recipe = op_pick_recipe(op, &r);
    c->seed = short_seed(&r);
    for (int draw = 1; op_pick_shape(&(op_picker){lane->contract, &lane->pinned, lane->group->budget}, &r, &c->shape);
         draw++) {
        if (within_limits(lane, &c->shape, draw == DRAWS_WITHIN_LIMITS ? error : NULL))
            return true;
        if (draw == DRAWS_WITHIN_LIMITS)
            return false;
    }
    return fail_to_pick(lane, error);
}

static void add_listed(const check_plan *plan, check_lane *lane, const char *text, bool bend)
{
    op_case c;
    unsigned recipes = 0;
    rng r = stream_for(plan, lane->contract->op, text, 0), bending = stream_for(plan, lane->contract->op, text, 1);
    if (!check_listed_read(lane->contract->op, text, &c.shape, &recipes, NULL))
        g_error("%s lists a shape that it cannot read: %s", lane->contract->op->name, text);
    /* A shape that exists to show a feature still shows its sizes to a kernel without that feature. */
    if (bend)
        c.shape.given &= op_contract_variables(lane->contract);
    if (bend ? !op_bend_shape(lane->contract, 0, &bending, &c.shape) : !op_shape_finish(&c.shape, NULL))
        return;
    for (c.recipe = 0; c.recipe < OP_MAX_RECIPES; c.recipe++) {
        c.seed = short_seed(&r);
        if (recipes >> c.recipe & 1)
            g_array_append_val(lane->listed, c);
    }
}

/* Keeps up to `count` cases that the device can run, spread evenly. */
static void thin_out(check_lane *lane, size_t count)
{
    GArray *listed = lane->listed;
    for (guint i = listed->len; i-- > 0;)
        if (!within_limits(lane, &g_array_index(listed, op_case, i).shape, NULL))
            g_array_remove_index(listed, i);
    size_t all = listed->len;
    for (size_t i = 0; count < all && i < count; i++)
        g_array_index(listed, op_case, i) = g_array_index(listed, op_case, (2 * i + 1) * all / (2 * count));
    g_array_set_size(listed, MIN(all, count));
}

static bool is_among(const GPtrArray *array, const void *item)
{
    return array && g_ptr_array_find((GPtrArray *)array, item, NULL);
}

static bool is_empty(const GPtrArray *array)
{
    return !array || array->len == 0;
}

/* A probe runs only where it is named. */
static bool group_covers(const check_request *request, const check_lane *lane)
{
    const op_def *op = lane->contract->op;
    if (lane->group->ops)
        return is_among(lane->group->ops, op);
    return !op->describe || is_among(request->ops, op) || (lane->kernel && !lane->kernel->builtin);
}

/* Lists the lane's cases, and returns how many random ones follow. */
static size_t fill_lane(const check_plan *plan, const check_request *request, check_lane *lane)
{
    const op_def *op = lane->contract->op;
    const check_group *group = lane->group;
    size_t own = op->cases ? op->cases : DEFAULT_CASES;
    size_t random = group->cases == CHECK_OPS_OWN_COUNT ? own : (size_t)group->cases;
    if (request->only) {
        for (guint i = 0; i < request->only->len; i++)
            if (g_array_index(request->only, op_case, i).shape.op == op)
                g_array_append_val(lane->listed, g_array_index(request->only, op_case, i));
        return 0;
    }
    if (request->shape) {
        if (!group_covers(request, lane) || !random || !op_shape_read(&lane->pinned, request->shape, NULL))
            return 0;
        add_listed(plan, lane, request->shape, false);
        if (request->cases)
            g_array_set_size(lane->listed, MIN(lane->listed->len, request->cases));
        return request->cases ? request->cases - lane->listed->len : lane->listed->len ? 0 : MIN(random, DEFAULT_CASES);
    }
    for (guint i = 0; i < group->listed->len; i++)
        if (g_array_index(group->listed, check_listed, i).op == op)
            add_listed(plan, lane, g_array_index(group->listed, check_listed, i).text, !group->as_listed);
    for (guint i = lane->listed->len; group->as_listed && i-- > 0;)
        if (!op_contract_accepts(lane->contract, &g_array_index(lane->listed, op_case, i).shape, NULL))
            g_array_remove_index(lane->listed, i);
    if (!group_covers(request, lane))
        return 0;
    for (const char *const *text = op->fixed; group->fixed && text && *text; text++)
        add_listed(plan, lane, *text, true);
    if (!request->cases || !random)
        return random;
    thin_out(lane, request->cases / 2);
    return request->cases - lane->listed->len;
}

static void add_lane(check_plan *plan, const check_request *request, check_lane lane)
{
    if (!is_empty(request->ops) && !is_among(request->ops, lane.contract->op))
        return;
    lane.listed = g_array_new(false, true, sizeof(op_case));
    lane.pinned = (op_shape){lane.contract->op};
    lane.first = plan->count;
    lane.count = fill_lane(plan, request, &lane);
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
        if (!is_empty(request->ops) && !is_among(request->ops, *op))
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
        return memory_suffices(check_trial_footprint(&whole), "this shape", error);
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
    return has_kernel && (is_empty(request->ops) || is_among(request->ops, op));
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
