#include "mutate/score.h"

#include "mutate/tolerance_rule.h"
#include "report/document.h"

static const char CATALOGUE[] = "catalogue";

static bool has_fate(const json_t *result, const char *fate)
{
    return g_str_equal(document_get_text(result, "fate"), fate);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, document_text(text));
}

void mutate_add_results(json_t *results, const mutate_target *t, const mutate_reasons *reasons)
{
    for (guint i = 0; i < t->mutants->len; i++) {
        const mutant *m = t->mutants->pdata[i];
        json_t *found = json_object_get(t->results, m->name);
        if (!found)
            continue;
        json_t *result = document_result("", t->kernel->contract.op, t->kernel, t->device);
        g_autofree char *diff = mutant_diff(m, t->kernel);
        set_text(result, "device", t->device ? NULL : "none");
        set_text(result, "plan", t->id);
        set_text(result, "mutant", m->name);
        set_text(result, "kind", m->kind);
        set_text(result, "story", m->story);
        set_text(result, "named_case", t->case_id);
        set_text(result, "diff", diff);
        json_object_update(result, found);
        if (!m->story)
            json_object_set_new(result, "population", json_integer((json_int_t)t->population));

        const mutate_reason *reason = m->story ? NULL : mutate_reasons_find(reasons, t->kernel, m->name);
        if (reason && has_fate(result, "survived")) {
            set_text(result, "fate", reason->fate);
            set_text(result, "reason", reason->text);
        } else if (reason && has_fate(result, "caught") && g_str_equal(reason->fate, "equivalent")) {
            set_text(result, "refuted", reason->text);
        }
        bool skipped = has_fate(result, "skipped") || (!m->story && has_fate(result, "invalid"));
        bool escaped = m->story ? !has_fate(result, "caught") : has_fate(result, "survived");
        set_text(result, "status", skipped ? "skip" : escaped ? document_get_text(result, "fate") : "pass");
        json_array_append_new(results, result);
    }
}

void mutate_recall_results(mutate_target *t, const json_t *results)
{
    static const char *const keys[] = {"fate", "caught_by", "case", "message", "rules"};
    for (guint i = 0; t->device && i < t->mutants->len; i++) {
        const mutant *m = t->mutants->pdata[i];
        g_autofree char *diff = mutant_diff(m, t->kernel);
        for (size_t at = 0; at < json_array_size(results); at++) {
            const json_t *old = json_array_get(results, at);
            if (!g_str_equal(document_get_text(old, "mutant"), m->name) ||
                !g_str_equal(document_get_text(old, "plan"), t->id) ||
                !g_str_equal(document_get_text(old, "diff"), diff))
                continue;
            json_t *found = json_object();
            for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
                json_object_set(found, keys[key], json_object_get(old, keys[key]));
            set_text(found, "fate", json_object_get(old, "reason") ? "survived" : NULL);
            json_object_set_new(t->results, m->name, found);
        }
    }
}

static json_int_t count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void count(json_t *object, const char *key, bool add)
{
    json_object_set_new(object, key, json_integer(count_of(object, key) + add));
}

static json_t *score_called(json_t *scores, const char *title)
{
    for (size_t i = 0; i < json_array_size(scores); i++)
        if (g_str_equal(document_get_text(json_array_get(scores, i), "of"), title))
            return json_array_get(scores, i);
    json_t *score = json_pack("{so si si si si si si si si s{} s{}}", "of", document_text(title), "mutants", 0,
                              "caught", 0, "equivalent", 0, "unseen", 0, "unreached", 0, "survived", 0, "invalid", 0,
                              "skipped", 0, "caught_by", "rules");
    json_array_append_new(scores, score);
    return score;
}

static void add_to_score(json_t *score, const json_t *result)
{
    count(score, document_get_text(result, "fate"), true);
    count(score, "mutants", !has_fate(result, "invalid") && !has_fate(result, "skipped"));
    if (has_fate(result, "caught"))
        count(json_object_get(score, "caught_by"), document_get_text(result, "caught_by"), true);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        count(json_object_get(score, "rules"), tolerance_rule_names[rule],
              json_is_true(json_object_get(json_object_get(result, "rules"), tolerance_rule_names[rule])));
}

static char *kernel_title(const json_t *result)
{
    return g_strconcat(document_get_text(result, "op"), "/", document_get_text(result, "kernel"), NULL);
}

json_t *mutate_scores(const json_t *results)
{
    json_t *scores = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        g_autofree char *title = json_object_get(result, "story") ? g_strdup(CATALOGUE) : kernel_title(result);
        add_to_score(score_called(scores, title), result);
        json_object_set(score_called(scores, title), "population", json_object_get(result, "population"));
    }
    for (size_t i = 0; json_array_size(scores) > 1 && i < json_array_size(results); i++)
        add_to_score(score_called(scores, "all"), json_array_get(results, i));
    return scores;
}

static void describe_result(GString *text, const json_t *result, bool verbose)
{
    g_autofree char *title = kernel_title(result);
    bool caught = has_fate(result, "caught"), failed = document_fails_run(result);
    g_autofree char *fate = g_ascii_strup(document_get_text(result, "fate"), -1);
    g_string_append_printf(text, "%-10s  %-22s  %s",
                           failed ? fate : document_get_text(result, caught ? "caught_by" : "fate"), title,
                           document_get_text(result, "mutant"));
    if (json_object_get(result, "named_case"))
        g_string_append_printf(text, "  (on %s, which a plain check lacks)", document_get_text(result, "named_case"));
    g_string_append_c(text, '\n');
    static const struct {
        const char *key, *label;
        bool always;
    } details[] = {{"story", ""},        {"case", "case "},
                   {"message", ""},      {"diff", ""},
                   {"reason", "", true}, {"refuted", "caught, though it is said to be equivalent: ", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        bool why = !caught && g_str_equal(details[i].key, "message");
        g_auto(GStrv) lines = g_strsplit(document_get_text(result, details[i].key), "\n", -1);
        for (char **line = lines; *line && (verbose || failed || why || details[i].always); line++)
            if (**line)
                g_string_append_printf(text, "%12s%s%s\n", "", details[i].label, *line);
    }
}

static void add_share(GString *text, json_int_t caught, json_int_t all)
{
    g_autofree char *cell = all ? g_strdup_printf("%lld (%.1f%%)", caught, 100.0 * (double)caught / (double)all) : NULL;
    g_string_append_printf(text, "  %16s", cell ? cell : "-");
}

static void describe_score(GString *text, const json_t *score)
{
    json_int_t mutants = count_of(score, "mutants"), real = mutants - count_of(score, "equivalent");
    g_string_append_printf(text, "%-26s  %7lld  %10lld  %9lld  %8lld", document_get_text(score, "of"), mutants,
                           count_of(score, "equivalent"), count_of(score, "unseen") + count_of(score, "unreached"),
                           count_of(score, "survived"));
    add_share(text, count_of(score, "caught"), real);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        add_share(text, count_of(json_object_get(score, "rules"), tolerance_rule_names[rule]), real);
    json_int_t tried = mutants + count_of(score, "invalid") + count_of(score, "skipped");
    if (tried < count_of(score, "population"))
        g_string_append_printf(text, "  (%lld of %lld changes)", tried, count_of(score, "population"));
    g_string_append_c(text, '\n');
}

void mutate_describe(GString *text, const json_t *results, const json_t *scores, bool verbose)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        bool dull = has_fate(result, "caught") || has_fate(result, "invalid") || has_fate(result, "skipped");
        if (verbose || !dull || json_object_get(result, "story") || json_object_get(result, "refuted"))
            describe_result(text, result, verbose);
    }
    if (json_array_size(scores) == 0)
        return;
    g_string_append_printf(text, "%s%-26s  %7s  %10s  %9s  %8s  %16s  %16s  %16s\n", text->len ? "\n" : "", "",
                           "mutants", "equivalent", "explained", "survived", "caught by assay", tolerance_rule_names[0],
                           tolerance_rule_names[1]);
    for (size_t i = 0; i < json_array_size(scores); i++)
        describe_score(text, json_array_get(scores, i));

    const json_t *all = json_array_get(scores, json_array_size(scores) - 1);
    const char *gate;
    json_t *number;
    g_string_append(text, "\nShares are of the mutants that are not equivalent.");
    json_object_foreach(json_object_get(all, "caught_by"), gate, number)
        g_string_append_printf(text, " %s: %lld.", gate, json_integer_value(number));
    g_string_append_printf(text, "\nApart from these, %lld did not compile and %lld were skipped.\n",
                           count_of(all, "invalid"), count_of(all, "skipped"));
}
