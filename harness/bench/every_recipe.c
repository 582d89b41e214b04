#include "bench/every_recipe.h"

#include "bench/periodic_case.h"

static bool try_every_recipe(const plan_task *task, action_state *state G_GNUC_UNUSED, GPtrArray *results,
                             GError **error)
{
    const test_subject *s = task->subjects;
    const op_def *op = s->contract->op;
    g_autoptr(GString) unjudged = g_string_new(NULL);
    for (op_case c = {.shape = task->step.c.shape, .seed = task->step.c.seed}; c.recipe < (int)op_count_recipes(op);
         c.recipe++) {
        test_verdict verdict = {0};
        if (c.recipe != task->step.c.recipe && !periodic_case_try_recipe(&c, c.recipe, s, &verdict, error))
            return false;
        if (status_failed(verdict.status)) {
            test_result *r = task_add_verdict(results, s, &c, &verdict);
            g_autofree char *message =
                g_strdup_printf("with the recipe %s: %s", op->recipes[c.recipe].name, r->message);
            result_conclude(r, r->status, message);
            return true;
        }
        if (verdict.status == STATUS_SKIP)
            g_string_append_printf(unjudged, "%s%s", unjudged->len ? ", " : "recipes that cannot be judged here: ",
                                   op->recipes[c.recipe].name);
    }
    test_result *r = subject_result(s, &task->step.c);
    result_conclude(r, STATUS_PASS, unjudged->len ? unjudged->str : NULL);
    g_ptr_array_add(results, r);
    return true;
}

const plan_action action_every_recipe = {.name = "every_recipe", .run = try_every_recipe};
