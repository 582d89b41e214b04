#include "mutate/worker.h"

#include "mutate/tolerance_rule.h"
#include "mutate/variant.h"
#include "op/shape.h"
#include "report/document.h"

static const double MOST_KEPT_BYTES = 512 << 20;

/* A step's inputs and the oracle's answer, which serve every mutant. */
typedef struct {
    op_data *data;
    op_expected *expected; /* NULL if it depends on what the kernel chose */
} question;

struct mutate_worker {
    const GPtrArray *targets;
    launcher *launcher;
    const mutate_target *target; /* that the rest belongs to */
    GArray *questions;           /* by step */
    double kept_bytes;
    char *digest; /* of the unmutated kernel */
    const mutant *mutant;
    kernel *mutated;
};

static void question_clear(void *data)
{
    question *q = data;
    op_data_free(q->data);
    op_expected_free(q->expected);
    *q = (question){0};
}

mutate_worker *mutate_worker_new(const GPtrArray *targets)
{
    mutate_worker *w = g_new(mutate_worker, 1);
    *w = (mutate_worker){targets, .questions = g_array_new(false, true, sizeof(question))};
    g_array_set_clear_func(w->questions, question_clear);
    return w;
}

void mutate_worker_free(mutate_worker *w)
{
    if (!w)
        return;
    launcher_free(w->launcher);
    g_array_unref(w->questions);
    g_free(w->digest);
    kernel_free(w->mutated);
    g_free(w);
}

static void turn_to(mutate_worker *w, const mutate_target *target, const mutant *m)
{
    if (w->target != target) {
        g_array_set_size(w->questions, 0);
        g_array_set_size(w->questions, target->steps->len);
        g_clear_pointer(&w->digest, g_free);
        w->kept_bytes = 0;
        w->target = target;
    }
    if (w->mutant == m)
        return;
    if (w->mutated && w->launcher)
        launcher_forget(w->launcher, w->mutated);
    kernel_free(w->mutated);
    w->mutated = m ? mutant_apply(m, target->kernel) : NULL;
    w->mutant = m;
}

static bool has_discrete_output(const op_data *data)
{
    for (int o = 0; o < (int)op_count_operands(data->shape.op); o++)
        if (data->shape.op->operands[o].role != OP_IN && data->extent[o].type != REF_F32)
            return true;
    return false;
}

static bool pose(const mutate_worker *w, const mutate_step *step, question *q, GError **error)
{
    if (q->data)
        return true;
    q->data =
        step->for_rivals ? tolerance_rule_data(&step->c.shape, step->c.seed, error) : op_data_generate(&step->c, error);
    if (q->data && !has_discrete_output(q->data))
        q->expected =
            op_oracle(q->data, kernel_arith(w->target->device->api), &w->target->kernel->contract, NULL, NULL);
    return q->data != NULL;
}

/* The unmutated kernel passes this case within the driver's loop limit, so a mutant that reaches the limit is at
 * fault, and is not excused. */
static void excuse_mutant(const test_subject *self, const op_shape *shape, guarded_buffer *images,
                          test_verdict *verdict)
{
    if (verdict->gate == GATE_NOISE)
        subject_on_launcher(self->what, self->where).excuse(self, shape, images, verdict);
}

static json_t *reply_to_error(const GError *error)
{
    bool refused = error_is(error, ERROR_INPUT);
    const char *status = refused ? "invalid" : error_is(error, ERROR_UNSUPPORTED) ? "skip" : "crash";
    return json_pack("{ss so}", "status", status, "message", document_text(error->message));
}

static json_t *ask(const mutate_worker *w, const kernel *k, const mutate_step *step, const question *q)
{
    test_subject subject = subject_on_launcher(k, w->launcher);
    g_autoptr(GError) error = NULL;
    if (step->for_rivals) {
        unsigned objections = 0;
        if (!tolerance_rule_judge(&subject, q->data, q->expected, &objections, &error))
            return reply_to_error(error);
        objections &= w->mutant ? step->trusted : ALL_RULES;
        return json_pack("{ss si}", "status", objections ? "wrong" : "pass", "objections", (int)objections);
    }
    if (k == w->mutated)
        subject.excuse = excuse_mutant;
    test_verdict v;
    if (!trial_run(&subject, q->data, &k->contract.op->recipes[step->c.recipe],
                   &(trial_options){.repeats = step->repeats, .expected = q->expected}, &v, &error))
        return reply_to_error(error);
    return json_pack("{ss ss* so}", "status", status_names[v.status], "gate",
                     v.gate == GATE_NONE ? NULL : gate_names[v.gate], "message", document_text(v.message));
}

static bool has_same_code(mutate_worker *w)
{
    const mutate_target *t = w->target;
    if (!w->digest)
        w->digest = mutate_variants_digest(t->variants, t->kernel, t->device);
    g_autofree char *digest = w->digest ? mutate_variants_digest(t->variants, w->mutated, t->device) : NULL;
    return digest && g_str_equal(digest, w->digest);
}

static bool passed(const json_t *reply)
{
    return g_str_equal(document_get_text(reply, "status"), "pass");
}

static size_t index_in(const json_t *task, const char *key)
{
    return (size_t)json_integer_value(json_object_get(task, key));
}

json_t *mutate_worker_do(mutate_worker *w, const json_t *task)
{
    const mutate_target *t = w->targets->pdata[index_in(task, "target")];
    const mutate_step *step = mutate_step_at(t, index_in(task, "step"));
    turn_to(w, t, json_object_get(task, "mutant") ? t->mutants->pdata[index_in(task, "mutant")] : NULL);
    question *q = &g_array_index(w->questions, question, index_in(task, "step"));
    bool was_kept = q->data;
    g_autoptr(GError) error = NULL;
    if (!w->launcher)
        w->launcher = launcher_open(t->device, &error);
    if (!w->launcher || !pose(w, step, q, &error))
        return reply_to_error(error);

    json_t *reply = ask(w, w->mutated ? w->mutated : t->kernel, step, q);
    if (!passed(reply) && json_is_true(json_object_get(task, "control"))) {
        g_autoptr(json_t) control = ask(w, t->kernel, step, q);
        json_object_set_new(reply, "tainted", json_boolean(!passed(control)));
    }
    if (passed(reply) && json_is_true(json_object_get(task, "compare")))
        json_object_set_new(reply, "same_code", json_boolean(has_same_code(w)));

    w->kept_bytes += was_kept ? 0 : op_oracle_footprint(&step->c.shape);
    if (!was_kept && (!w->mutant || w->kept_bytes > MOST_KEPT_BYTES)) {
        w->kept_bytes -= op_oracle_footprint(&step->c.shape);
        question_clear(q);
    }
    return reply;
}
