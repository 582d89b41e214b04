#include "check/cases.h"

#include "judge/subject_shape.h"
#include "op/shape.h"

enum { DEFAULT_CASES = 24 };

typedef enum {
    AS_LISTED,
    AS_GIVEN, /* optional variables that it leaves out may change, so that the subject accepts it */
    NEAREST,  /* any variable may */
} shape_use;

static void add_listed(plan_job *job, const char *text, shape_use how)
{
    bool nearest = how == NEAREST;
    const op_contract *contract = job_subject(job, 0)->contract;
    op_case c;
    unsigned recipes = 0;
    if (!check_listed_read(contract->op, text, &c.shape, &recipes, NULL))
        g_error("%s lists a shape that it cannot read: %s", contract->op->name, text);
    /* A shape that exists to show a feature still shows its sizes to a kernel without that feature. */
    if (nearest)
        c.shape.given &= op_contract_variables(contract);
    rng seeds = job_stream(job, text, 0), search = job_stream(job, text, 1);
    if (how == AS_GIVEN)
        subject_nearest_shape(job_subject(job, 0), c.shape.given, &c.shape);
    if (nearest ? !op_bend_shape(contract, 0, &search, &c.shape) : !op_shape_finish(&c.shape, NULL))
        return;
    for (c.recipe = 0; c.recipe < OP_MAX_RECIPES; c.recipe++) {
        c.seed = job_short_seed(&seeds);
        if (recipes >> c.recipe & 1)
            job_add_step(job, &action_judge, &c, job->random.repeats);
    }
}

/* Keeps up to `count` cases that the device can run, spread evenly. */
static void thin_out(plan_job *job, size_t count)
{
    for (guint i = job->steps->len; i-- > 0;)
        if (!job_fits(job, &job_listed_step(job, i)->c.shape, NULL))
            g_array_remove_index(job->steps, i);
    size_t all = job->steps->len;
    for (size_t i = 0; count < all && i < count; i++)
        *job_listed_step(job, i) = *job_listed_step(job, (2 * i + 1) * all / (2 * count));
    g_array_set_size(job->steps, MIN(all, count));
}

static bool is_among(const GPtrArray *ops, const op_def *op)
{
    return ops && g_ptr_array_find((GPtrArray *)ops, op, NULL);
}

/* A probe runs only where it is named, or on a kernel of the user's own. */
static bool group_covers(const case_choice *choice, const check_group *group, const test_subject *s)
{
    const op_def *op = s->contract->op;
    if (group->ops)
        return is_among(group->ops, op);
    return !op->describe || is_among(choice->ops, op) || s->is_users;
}

static size_t count_random(const check_group *group, const op_def *op)
{
    if (group->cases != CHECK_OPS_OWN_COUNT)
        return (size_t)group->cases;
    return op->cases ? op->cases : DEFAULT_CASES;
}

static void choose_at_shape(const case_choice *choice, size_t random, plan_job *job)
{
    add_listed(job, choice->shape, AS_GIVEN);
    if (choice->count) {
        g_array_set_size(job->steps, MIN(job->steps->len, choice->count));
        job->random.count = choice->count - job->steps->len;
    } else if (job->steps->len == 0) {
        job->random.count = MIN(random, DEFAULT_CASES);
    }
}

static void add_group_shapes(const check_group *group, plan_job *job)
{
    const op_contract *contract = job_subject(job, 0)->contract;
    for (guint i = 0; i < group->listed->len; i++) {
        const check_listed *listed = &g_array_index(group->listed, check_listed, i);
        if (listed->op == contract->op)
            add_listed(job, listed->text, group->as_listed ? AS_LISTED : NEAREST);
    }
    for (guint i = job->steps->len; group->as_listed && i-- > 0;)
        if (!op_contract_accepts(contract, &job_listed_step(job, i)->c.shape, NULL))
            g_array_remove_index(job->steps, i);
}

void cases_choose(const case_choice *choice, const check_group *group, plan_job *job)
{
    const op_def *op = job_subject(job, 0)->contract->op;
    job->random =
        (random_cases){.pinned = {.op = op}, .budget = group->budget, .seed = choice->seed, .repeats = group->repeats};
    bool covered = group_covers(choice, group, job_subject(job, 0));
    size_t random = count_random(group, op);
    if (choice->only) {
        for (guint i = 0; i < choice->only->len; i++)
            if (g_array_index(choice->only, op_case, i).shape.op == op)
                job_add_step(job, &action_judge, &g_array_index(choice->only, op_case, i), group->repeats);
        return;
    }
    if (choice->shape) {
        if (covered && random && op_shape_read(&job->random.pinned, choice->shape, NULL))
            choose_at_shape(choice, random, job);
        return;
    }
    add_group_shapes(group, job);
    if (!covered)
        return;
    for (const char *const *text = op->fixed; group->fixed && text && *text; text++)
        add_listed(job, *text, NEAREST);
    job->random.count = random;
    if (choice->count && random) {
        thin_out(job, choice->count / 2);
        job->random.count = choice->count - job->steps->len;
    }
}
