#include "report/comparison.h"

#include "report/change.h"
#include "result/result_json.h"

static change_setting setting_of(const comparison *c, pairing pair)
{
    const document_device *a = document_find_device(c->before, pair.before->device);
    const document_device *b = document_find_device(c->after, pair.after->device);
    if (!a || !b || !document_same_device(a, b))
        return CHANGE_OTHER_DEVICE;
    return a->info.kind == DEV_SOFTWARE ? CHANGE_SAME_CPU : CHANGE_SAME_GPU;
}

static compared_pair compare_times(pairing pair, change_setting setting, double threshold)
{
    const result_timing *was = &pair.before->timing, *is = &pair.after->timing;
    interval ratio = change_between(was, is, setting);
    result_change change = change_judge(ratio, threshold);
    return (compared_pair){
        .pair = pair,
        .change = change,
        .regressed = change == CHANGE_SLOWER && ratio.value > 1 + threshold,
        .ratio = ratio,
        .of_cpu_time = setting == CHANGE_SAME_CPU && was->cpu_seconds.value > 0 && is->cpu_seconds.value > 0,
    };
}

static compared_pair compare_verdicts(pairing pair)
{
    test_status was = pair.before->status, is = pair.after->status;
    compared_pair compared = {.pair = pair, .skipped = was == STATUS_SKIP || is == STATUS_SKIP};
    if (was == STATUS_PASS && status_failed(is))
        compared.change = CHANGE_BROKEN;
    else if (status_failed(was) && is == STATUS_PASS)
        compared.change = CHANGE_FIXED;
    else
        compared.change = was == is ? CHANGE_SAME : CHANGE_CHANGED;
    compared.regressed = compared.change == CHANGE_BROKEN;
    return compared;
}

static compared_pair compare(const comparison *c, pairing pair, double threshold)
{
    if (!pair.before || !pair.after)
        return (compared_pair){.pair = pair, .change = pair.after ? CHANGE_NEW : CHANGE_GONE, .skipped = true};
    if (pair.before->timing.seconds.value > 0 && pair.after->timing.seconds.value > 0)
        return compare_times(pair, setting_of(c, pair), threshold);
    return compare_verdicts(pair);
}

comparison *comparison_new(const char *old_path, const char *new_path, double threshold, GError **error)
{
    g_autoptr(comparison) c = g_new0(comparison, 1);
    c->pairs = g_array_new(false, false, sizeof(compared_pair));
    c->before = document_read_results(old_path, error);
    c->after = c->before ? document_read_results(new_path, error) : NULL;
    if (!c->after)
        return NULL;
    if (document_kind_of(c->before) != document_kind_of(c->after))
        return fail_null(error, ERROR_INPUT, "%s is from `assay %s` and %s from `assay %s`, which do not compare",
                         old_path, c->before->command, new_path, c->after->command);
    g_autoptr(GArray) pairs =
        pairing_find(c->before->results, c->after->results, document_kind_of(c->after) == DOCUMENT_TIMED);
    for (guint i = 0; i < pairs->len; i++) {
        compared_pair compared = compare(c, g_array_index(pairs, pairing, i), threshold);
        g_array_append_val(c->pairs, compared);
        c->counts.fail += compared.regressed;
        c->counts.skip += compared.skipped;
    }
    c->counts.pass = pairs->len - c->counts.fail - c->counts.skip;
    return g_steal_pointer(&c);
}

void comparison_free(comparison *c)
{
    if (!c)
        return;
    g_array_unref(c->pairs);
    document_free(c->before);
    document_free(c->after);
    g_free(c);
}

/* Some fields of a result's JSON; NULL for no result. */
static json_t *excerpt(const test_result *r, const char *const *keys)
{
    if (!r)
        return NULL;
    g_autoptr(json_t) whole = result_to_json(r);
    json_t *part = json_object();
    for (; *keys; keys++)
        json_object_set(part, *keys, json_object_get(whole, *keys));
    return part;
}

static json_t *pair_json(compared_pair compared)
{
    static const char *const identity[] = {"case", "op", "shape", "kernel", "device", NULL};
    static const char *const figures[] = {"kernel",   "device",     "status",  "seconds", "max_ulp",
                                          "mean_ulp", "bound_used", "message", "replay",  NULL};
    pairing pair = compared.pair;
    json_t *row = excerpt(pair.after ? pair.after : pair.before, identity);
    json_object_set_new(row, "status",
                        json_string(compared.regressed ? "regressed"
                                    : compared.skipped ? "skip"
                                                       : "pass"));
    json_object_set_new(row, "change", json_string(change_names[compared.change]));
    if (compared.ratio.value > 0)
        json_object_set_new(row, "ratio_of", json_string(compared.of_cpu_time ? "cpu_seconds" : "seconds"));
    interval_field(&(codec){.json = row}, "ratio", &compared.ratio);
    json_object_set_new(row, "old", excerpt(pair.before, figures));
    json_object_set_new(row, "new", excerpt(pair.after, figures));
    return row;
}

bool comparison_write_json(const comparison *c, const char *command_line, const char *path, GError **error)
{
    if (!path)
        return true;
    g_autoptr(result_document) d = document_new("compare", command_line, c->after->seed);
    g_array_append_vals(d->devices, c->after->devices->data, c->after->devices->len);
    json_t *rows = json_array();
    for (guint i = 0; i < c->pairs->len; i++)
        json_array_append_new(rows, pair_json(g_array_index(c->pairs, compared_pair, i)));
    json_t *fields = json_pack("{so}", "old_devices", document_devices_json(c->before));
    return document_write_rows(d, fields, rows, c->counts, path, error);
}
