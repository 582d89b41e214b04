#include "report/comparison.h"

#include "report/change.h"
#include "report/pairing.h"

static json_t *fields_of(const json_t *result, const char *const *keys)
{
    json_t *copy = json_object();
    for (; *keys; keys++)
        if (json_object_get(result, *keys))
            json_object_set(copy, *keys, json_object_get(result, *keys));
    return copy;
}

static change_setting setting_of(const json_t *a, const json_t *b)
{
    if (!results_same_device(a, b))
        return CHANGE_OTHER_DEVICE;
    return g_str_equal(document_get_text(a, "kind"), dev_kind_names[DEV_SOFTWARE]) ? CHANGE_SAME_CPU : CHANGE_SAME_GPU;
}

static void conclude(json_t *result, const char *status, const char *what)
{
    json_object_set_new(result, "status", json_string(status));
    json_object_set_new(result, "change", json_string(what));
}

static void compare_times(json_t *result, pairing pair, change_setting setting, double threshold)
{
    change_ratio ratio = change_between(pair.before, pair.after, setting);
    change found = change_judge(ratio, threshold);
    conclude(result, found == CHANGE_SLOWER && ratio.value > 1 + threshold ? "regressed" : "pass", change_names[found]);
    bool by_cpu = setting == CHANGE_SAME_CPU && json_object_get(pair.before, "cpu_seconds") &&
                  json_object_get(pair.after, "cpu_seconds");
    json_object_set_new(result, "ratio_of", json_string(by_cpu ? "cpu_seconds" : "seconds"));
    json_object_set_new(result, "ratio", document_number(ratio.value));
    json_object_set_new(result, "ratio_low", document_number(ratio.low));
    json_object_set_new(result, "ratio_high", document_number(ratio.high));
}

static void compare_verdicts(json_t *result, pairing pair)
{
    const char *was = document_get_text(pair.before, "status"), *is = document_get_text(pair.after, "status");
    const char *status = g_str_equal(was, "skip") || g_str_equal(is, "skip") ? "skip" : "pass";
    if (g_str_equal(was, "pass") && document_has_failed(pair.after))
        conclude(result, "regressed", "broken");
    else if (document_has_failed(pair.before) && g_str_equal(is, "pass"))
        conclude(result, status, "fixed");
    else
        conclude(result, status, g_str_equal(was, is) ? change_names[CHANGE_SAME] : "changed");
}

void comparison_make(const json_t *before, const json_t *after, double threshold, json_t *out)
{
    static const char *const identity[] = {"case", "op", "shape", "kernel", "device", NULL};
    static const char *const figures[] = {"kernel",   "device",     "status",  "seconds", "max_ulp",
                                          "mean_ulp", "bound_used", "message", "replay",  NULL};
    bool timed = results_kind_of(after) == RESULTS_TIMED;
    g_autoptr(GArray) pairs =
        pairing_find(json_object_get(before, "results"), json_object_get(after, "results"), timed);
    for (size_t i = 0; i < pairs->len; i++) {
        pairing pair = g_array_index(pairs, pairing, i);
        json_t *result = fields_of(pair.after ? pair.after : pair.before, identity);
        if (!pair.before || !pair.after)
            conclude(result, "skip", pair.after ? "new" : "gone");
        else if (document_get_number(pair.before, "seconds") > 0 && document_get_number(pair.after, "seconds") > 0 &&
                 timed)
            compare_times(result, pair,
                          setting_of(results_device(before, pair.before), results_device(after, pair.after)),
                          threshold);
        else
            compare_verdicts(result, pair);
        if (pair.before)
            json_object_set_new(result, "old", fields_of(pair.before, figures));
        if (pair.after)
            json_object_set_new(result, "new", fields_of(pair.after, figures));
        json_array_append_new(json_object_get(out, "results"), result);
    }
}
