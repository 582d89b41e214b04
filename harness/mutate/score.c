#include "mutate/score.h"

static mutant_row row_of(const mutate_target *t, size_t index, const mutate_reasons *reasons)
{
    const mutant *m = t->mutants->pdata[index];
    mutant_row row = {.target = t, .mutant = m, .outcome = mutate_outcome_at(t, index)};
    row.fate = row.outcome->fate;
    const mutate_reason *reason = m->story ? NULL : mutate_reasons_find(reasons, t->kernel, m->name);
    if (reason && row.fate == FATE_SURVIVED) {
        row.fate = reason->fate;
        row.reason = reason->text;
    } else if (reason && row.fate == FATE_CAUGHT && reason->fate == FATE_EQUIVALENT) {
        row.refuted = reason->text;
    }
    row.skipped = row.fate == FATE_SKIPPED || (!m->story && row.fate == FATE_INVALID);
    row.escaped = !row.skipped && (m->story ? row.fate != FATE_CAUGHT : row.fate == FATE_SURVIVED);
    return row;
}

static char *kernel_title(const mutant_row *row)
{
    return g_strconcat(row->target->kernel->contract.op->name, "/", row->target->kernel->name, NULL);
}

static mutation_score *score_called(GArray *scores, const char *title)
{
    for (guint i = 0; i < scores->len; i++)
        if (g_str_equal(g_array_index(scores, mutation_score, i).title, title))
            return &g_array_index(scores, mutation_score, i);
    g_array_append_vals(scores, &(mutation_score){.title = g_strdup(title)}, 1);
    return &g_array_index(scores, mutation_score, scores->len - 1);
}

static void add_to_score(mutation_score *score, const mutant_row *row)
{
    score->fates[row->fate]++;
    score->mutants += row->fate != FATE_INVALID && row->fate != FATE_SKIPPED;
    for (int rule = 0; rule < RULE_COUNT; rule++)
        score->objections[rule] += row->outcome->objections >> rule & 1;
    for (int i = 0; row->outcome->caught_by && i < MOST_CATCHERS; i++) {
        if (score->caught_by[i].name && !g_str_equal(score->caught_by[i].name, row->outcome->caught_by))
            continue;
        score->caught_by[i].name = row->outcome->caught_by;
        score->caught_by[i].count++;
        break;
    }
}

static void add_row(mutation_scores *s, mutant_row row)
{
    g_array_append_val(s->rows, row);
    g_autofree char *title = row.mutant->story ? g_strdup("catalogue") : kernel_title(&row);
    mutation_score *score = score_called(s->scores, title);
    add_to_score(score, &row);
    if (!row.mutant->story)
        score->population = row.target->population;
    s->counts.fail += row.escaped;
    s->counts.skip += row.skipped;
    s->counts.pass += !row.escaped && !row.skipped;
}

mutation_scores mutate_score(const GPtrArray *targets, const mutate_reasons *reasons)
{
    mutation_scores s = {
        .rows = g_array_new(false, false, sizeof(mutant_row)),
        .scores = g_array_new(false, false, sizeof(mutation_score)),
    };
    for (guint i = 0; i < targets->len; i++) {
        const mutate_target *t = targets->pdata[i];
        for (guint m = 0; m < t->mutants->len; m++)
            if (mutate_outcome_at(t, m)->settled)
                add_row(&s, row_of(t, m, reasons));
    }
    for (guint i = 0; s.scores->len > 1 && i < s.rows->len; i++)
        add_to_score(score_called(s.scores, "all"), &g_array_index(s.rows, mutant_row, i));
    return s;
}

void mutation_scores_clear(mutation_scores *s)
{
    for (guint i = 0; i < s->scores->len; i++)
        g_free(g_array_index(s->scores, mutation_score, i).title);
    g_array_unref(s->scores);
    g_array_unref(s->rows);
}

static void add_detail(GString *text, const char *label, const char *detail)
{
    g_auto(GStrv) lines = g_strsplit(detail ? detail : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_string_append_printf(text, "%12s%s%s\n", "", label, *line);
}

static void describe_row(GString *text, const mutant_row *row, bool verbose)
{
    const mutant_outcome *outcome = row->outcome;
    g_autofree char *title = kernel_title(row), *shouted = g_ascii_strup(fate_names[row->fate], -1);
    const char *headline = outcome->caught_by ? outcome->caught_by : fate_names[row->fate];
    g_string_append_printf(text, "%-10s  %-22s  %s", row->escaped ? shouted : headline, title, row->mutant->name);
    if (row->target->case_id)
        g_string_append_printf(text, "  (on %s, which a plain check lacks)", row->target->case_id);
    g_string_append_c(text, '\n');
    if (verbose || row->escaped) {
        g_autofree char *diff = mutant_diff(row->mutant, row->target->kernel);
        add_detail(text, "", row->mutant->story);
        add_detail(text, "case ", outcome->case_id);
        add_detail(text, "", outcome->message);
        add_detail(text, "", diff);
    } else if (row->fate != FATE_CAUGHT) {
        add_detail(text, "", outcome->message);
    }
    add_detail(text, "", row->reason);
    add_detail(text, "caught, though it is said to be equivalent: ", row->refuted);
}

static void add_share(GString *text, size_t caught, size_t all)
{
    g_autofree char *cell = all ? g_strdup_printf("%zu (%.1f%%)", caught, 100.0 * (double)caught / (double)all) : NULL;
    g_string_append_printf(text, "  %16s", cell ? cell : "-");
}

static void describe_score(GString *text, const mutation_score *score)
{
    const size_t *fates = score->fates;
    size_t real = score->mutants - fates[FATE_EQUIVALENT];
    g_string_append_printf(text, "%-26s  %7zu  %10zu  %9zu  %8zu", score->title, score->mutants, fates[FATE_EQUIVALENT],
                           fates[FATE_UNSEEN] + fates[FATE_UNREACHED], fates[FATE_SURVIVED]);
    add_share(text, fates[FATE_CAUGHT], real);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        add_share(text, score->objections[rule], real);
    size_t tried = score->mutants + fates[FATE_INVALID] + fates[FATE_SKIPPED];
    if (tried < score->population)
        g_string_append_printf(text, "  (%zu of %zu changes)", tried, score->population);
    g_string_append_c(text, '\n');
}

char *mutate_describe(const mutation_scores *s, bool verbose)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < s->rows->len; i++) {
        const mutant_row *row = &g_array_index(s->rows, mutant_row, i);
        bool dull = row->fate == FATE_CAUGHT || row->fate == FATE_INVALID || row->fate == FATE_SKIPPED;
        if (verbose || !dull || row->mutant->story || row->refuted)
            describe_row(text, row, verbose);
    }
    if (s->scores->len == 0)
        return g_string_free(text, false);
    g_string_append_printf(text, "%s%-26s  %7s  %10s  %9s  %8s  %16s  %16s  %16s\n", text->len ? "\n" : "", "",
                           "mutants", "equivalent", "explained", "survived", "caught by assay", tolerance_rule_names[0],
                           tolerance_rule_names[1]);
    for (guint i = 0; i < s->scores->len; i++)
        describe_score(text, &g_array_index(s->scores, mutation_score, i));

    const mutation_score *all = &g_array_index(s->scores, mutation_score, s->scores->len - 1);
    g_string_append(text, "\nShares are of the mutants that are not equivalent.");
    for (int i = 0; all->caught_by[i].name; i++)
        g_string_append_printf(text, " %s: %zu.", all->caught_by[i].name, all->caught_by[i].count);
    g_string_append_printf(text, "\nApart from these, %zu did not compile and %zu were skipped.\n",
                           all->fates[FATE_INVALID], all->fates[FATE_SKIPPED]);
    return g_string_free(text, false);
}
