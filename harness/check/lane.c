/* The cases of one lane: the listed ones, and the random ones that follow. */
#include "check/plan.h"
#include "judge/trial.h"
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
    if (!lane->kernel || kernel_fits(lane->kernel, lane->device, shape, GUARD_BYTES, &cause))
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

static bool is_among(const GPtrArray *ops, const op_def *op)
{
    return ops && g_ptr_array_find((GPtrArray *)ops, op, NULL);
}

/* A probe runs only where it is named. */
static bool group_covers(const check_request *request, const check_lane *lane)
{
    const op_def *op = lane->contract->op;
    if (lane->group->ops)
        return is_among(lane->group->ops, op);
    return !op->describe || is_among(request->ops, op) || (lane->kernel && !lane->kernel->builtin);
}

size_t check_lane_fill(const check_plan *plan, const check_request *request, check_lane *lane)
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
