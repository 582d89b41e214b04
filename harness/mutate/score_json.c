#include "mutate/score_json.h"

/* What a later run takes up again. */
static void outcome_fields(codec *c, mutant_outcome *outcome)
{
    codec_enum(c, "fate", &outcome->fate, fate_names);
    codec_text(c, "caught_by", &outcome->caught_by);
    codec_text(c, "case", &outcome->case_id);
    codec_text(c, "message", &outcome->message);
    if (!codec_optional(c, "rules", &outcome->met_rules))
        return;
    codec rules = codec_object(c, "rules");
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        bool objects = outcome->objections >> rule & 1;
        codec_bool(&rules, tolerance_rule_names[rule], &objects);
        outcome->objections |= (uint32_t)objects << rule;
    }
}

static json_t *row_json(const mutant_row *row)
{
    const mutate_target *t = row->target;
    const mutant *m = row->mutant;
    g_autofree char *rounds = op_contract_roundings(&t->kernel->contract), *diff = mutant_diff(m, t->kernel);
    const char *status = row->escaped ? fate_names[row->fate] : status_names[row->skipped ? STATUS_SKIP : STATUS_PASS];
    const char *const texts[][2] = {
        {"case", ""},
        {"op", t->kernel->contract.op->name},
        {"kernel", t->kernel->name},
        {"kernel_hash", t->kernel->hash},
        {"device", t->device ? t->device->id : "none"},
        {"rounds", rounds},
        {"plan", t->id},
        {"mutant", m->name},
        {"kind", m->kind},
        {"story", m->story},
        {"named_case", t->case_id},
        {"diff", diff},
        {"reason", row->reason},
        {"refuted", row->refuted},
        {"status", status},
    };
    codec c = codec_writer();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_object_set_new(c.json, texts[i][0], json_of_text(texts[i][1]));
    mutant_outcome outcome = *row->outcome;
    outcome.fate = row->fate;
    outcome_fields(&c, &outcome);
    if (!m->story)
        codec_integer(&c, "population", &(size_t){t->population});
    return c.json;
}

static void score_fields(codec c, mutation_score *score)
{
    codec_text(&c, "of", &score->title);
    codec_integer(&c, "mutants", &score->mutants);
    for (mutant_fate fate = 0; fate < FATE_COUNT; fate++)
        codec_integer(&c, fate_names[fate], &score->fates[fate]);
    codec catchers = codec_object(&c, "caught_by"), rules = codec_object(&c, "rules");
    for (int i = 0; score->caught_by[i].name; i++)
        codec_integer(&catchers, score->caught_by[i].name, &score->caught_by[i].count);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        codec_integer(&rules, tolerance_rule_names[rule], &score->objections[rule]);
    if (score->population)
        codec_integer(&c, "population", &score->population);
}

bool mutate_write(const result_document *d, const mutation_scores *s, bool complete, const char *path, GError **error)
{
    codec fields = codec_writer();
    codec_bool(&fields, "complete", &complete);
    codec scores = codec_array(&fields, "scores", &(size_t){s->scores->len});
    for (guint i = 0; i < s->scores->len; i++)
        score_fields(codec_object(&scores, NULL), &g_array_index(s->scores, mutation_score, i));
    json_t *rows = json_array();
    for (guint i = 0; i < s->rows->len; i++)
        json_array_append_new(rows, row_json(&g_array_index(s->rows, mutant_row, i)));
    return document_write_rows(d, fields.json, rows, s->counts, path, error);
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_string_value(json_object_get(object, key)), text) == 0;
}

static void recall_mutant(const mutate_target *t, size_t index, const json_t *rows)
{
    const mutant *m = t->mutants->pdata[index];
    g_autofree char *diff = mutant_diff(m, t->kernel);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!has_text(row, "mutant", m->name) || !has_text(row, "plan", t->id) || !has_text(row, "diff", diff))
            continue;
        mutant_outcome *outcome = mutate_outcome_at(t, index);
        mutant_outcome_clear(outcome);
        codec c = codec_reader(row);
        outcome_fields(&c, outcome);
        outcome->settled = true;
        /* Its reason may since have been withdrawn. */
        if (json_object_get(row, "reason"))
            outcome->fate = FATE_SURVIVED;
    }
}

bool mutate_recall(const GPtrArray *targets, const char *path, GError **error)
{
    g_autoptr(json_t) earlier = document_read_json(path, error);
    if (!earlier)
        return false;
    if (!has_text(earlier, "command", "mutate"))
        return fail(error, ERROR_INPUT, "%s does not come from `assay mutate`", path);
    for (guint i = 0; i < targets->len; i++) {
        const mutate_target *t = targets->pdata[i];
        for (guint m = 0; t->device && m < t->mutants->len; m++)
            recall_mutant(t, m, json_object_get(earlier, "results"));
    }
    return true;
}
