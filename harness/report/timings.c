#include "report/timings.h"

#include <math.h>

#include "report/change.h"
#include "report/document.h"
#include "report/escape.h"

text_figure timings_figure(double value)
{
    text_figure figure = {""};
    if (isfinite(value))
        g_snprintf(figure.text, sizeof figure.text, "%.*f",
                   value >= 1000  ? 0
                   : value >= 100 ? 1
                   : value >= 1   ? 2
                                  : 3,
                   value);
    return figure;
}

static void add_seconds(text_table *t, double seconds)
{
    text_table_add(t, "%s", seconds > 0 ? text_seconds(seconds).text : "");
}

static void add_share(text_table *t, double share)
{
    if (share > 0)
        text_table_add(t, "%.*f%%", share < 0.1, 100 * share);
    else
        text_table_skip(t, 1);
}

static void add_part(GString *list, const char *prefix, const char *text)
{
    if (*text)
        g_string_append_printf(list, "%s%s%s", list->len ? "; " : "", prefix, text);
}

static char *warnings_of(const json_t *result)
{
    GString *list = g_string_new(NULL);
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            add_part(list, "", json_string_value(json_array_get(warnings, i)));
    return g_string_free(list, false);
}

static void add_notes(text_table *t, const json_t *result)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autofree char *warnings = warnings_of(result);
    add_part(notes, "", json_is_true(json_object_get(result, "winner")) ? "winner" : "");
    add_part(notes, "rounds ", document_get_text(result, "rounds"));
    add_part(notes, "", warnings);
    add_part(notes, "", document_get_text(result, "message"));
    text_table_add(t, "%s", notes->str);
}

static void add_timing(text_table *t, const json_t *result)
{
    change_ratio cold = change_read(result, "seconds");
    add_seconds(t, cold.value);
    text_table_add(t, "%.1f%%", 50 * (cold.high - cold.low) / cold.value);
    text_table_add(t, "%s", timings_figure(document_get_number(result, "gb_per_s")).text);
    text_table_add(t, "%s", timings_figure(document_get_number(result, "gflop_per_s")).text);
    add_share(t, document_get_number(result, "roofline_share"));
    text_table_add(t, "%s", document_get_text(result, "roofline"));
    add_seconds(t, document_get_number(result, "hot_seconds"));
    change_ratio ratio = change_read(result, "ratio");
    if (ratio.value > 0)
        text_table_add(t, "%.3fx %s", ratio.value, change_names[change_judge(ratio, CHANGE_THRESHOLD)]);
    else
        text_table_skip(t, 1);
}

text_table *timings_table(const json_t *results)
{
    text_table *t =
        text_table_new((const char *const[]){"op", "shape", "kernel", ">cold", ">+/-", ">GB/s", ">GFLOP/s", ">roofline",
                                             "of", ">hot", "against the first", "notes", NULL});
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (json_object_get(result, "tokens"))
            continue;
        text_table_add(t, "%s", document_get_text(result, "op"));
        text_table_add(t, "%s", document_get_text(result, "shape"));
        text_table_add(t, "%s", document_get_text(result, "kernel"));
        if (document_get_number(result, "seconds") > 0) {
            add_timing(t, result);
        } else {
            text_table_add(t, "%s", document_get_text(result, "status"));
            text_table_style(t, document_fails_run(result) ? "fail" : "skip");
            text_table_skip(t, 7);
        }
        add_notes(t, result);
    }
    return t;
}

text_table *timings_model_table(const json_t *results)
{
    text_table *t = text_table_new((const char *const[]){"model", "test", ">tokens/s", ">slowest", ">fastest",
                                                         ">a token", ">GB/s", ">of the read ceiling", "notes", NULL});
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i), *rates = json_object_get(result, "repeats_tokens_per_s");
        if (!json_object_get(result, "tokens"))
            continue;
        double rate = document_get_number(result, "tokens_per_s"), share = document_get_number(result, "read_share");
        double slowest = NAN, fastest = NAN;
        for (size_t r = 0; r < json_array_size(rates); r++) {
            slowest = fmin(slowest, json_number_value(json_array_get(rates, r)));
            fastest = fmax(fastest, json_number_value(json_array_get(rates, r)));
        }
        text_table_add(t, "%s", document_get_text(result, "model"));
        text_table_add(t, "%s", document_get_text(result, "case"));
        text_table_add(t, "%s", rate > 0 ? timings_figure(rate).text : document_get_text(result, "status"));
        text_table_add(t, "%s", timings_figure(slowest).text);
        text_table_add(t, "%s", timings_figure(fastest).text);
        add_seconds(t, 1 / rate);
        text_table_add(t, "%s", timings_figure(document_get_number(result, "gb_per_s")).text);
        add_share(t, share);
        add_notes(t, result);
    }
    return t;
}

text_table *timings_profile_table(const json_t *result)
{
    text_table *t = text_table_new(
        (const char *const[]){"node", "op", "kernel", ">count", ">each", ">all", ">share", ">GB/s", ">GFLOP/s", NULL});
    const json_t *profile = json_object_get(result, "profile");
    for (size_t i = 0; i < json_array_size(profile); i++) {
        const json_t *part = json_array_get(profile, i);
        double seconds = document_get_number(part, "seconds"), count = document_get_number(part, "count");
        text_table_add(t, "%s", document_get_text(part, "node"));
        text_table_add(t, "%s", document_get_text(part, "op"));
        text_table_add(t, "%s", document_get_text(part, "kernel"));
        text_table_add(t, "%.0f", count);
        add_seconds(t, seconds / count);
        add_seconds(t, seconds);
        add_share(t, document_get_number(part, "share"));
        text_table_add(t, "%s", timings_figure(document_get_number(part, "bytes") / seconds / 1e9).text);
        text_table_add(t, "%s", timings_figure(document_get_number(part, "flops") / seconds / 1e9).text);
    }
    return t;
}

char *timings_ceilings(const json_t *ceilings)
{
    return g_strdup_printf("read %s GB/s; f32 multiply-adds %s GFLOP/s (no matrix units); dependent dispatch %s",
                           timings_figure(document_get_number(ceilings, "read_gb_per_s")).text,
                           timings_figure(document_get_number(ceilings, "f32_gflop_per_s")).text,
                           text_seconds(document_get_number(ceilings, "dispatch_seconds")).text);
}

/* Scripts count on these places, so new columns go at the end. */
static const char *const csv_columns[] = {
    "case",        "op",      "shape",        "kernel",       "device",      "device_name",
    "status",      "seconds", "seconds_low",  "seconds_high", "samples",     "noise",
    "hot_seconds", "bytes",   "flops",        "gb_per_s",     "gflop_per_s", "roofline_share",
    "roofline",    "ratio",   "tokens_per_s", "rounds",       "warnings",    "message"};

static void add_csv_field(GString *out, const json_t *result, const char *column, const json_t *device)
{
    const json_t *value =
        g_str_equal(column, "device_name") ? json_object_get(device, "name") : json_object_get(result, column);
    g_autofree char *warnings = json_is_array(value) ? warnings_of(result) : NULL;
    if (json_is_integer(value))
        g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        g_string_append_printf(out, "%.6g", json_real_value(value));
    else if (warnings || json_is_string(value))
        escape_csv(out, warnings ? warnings : json_string_value(value));
}

void timings_csv(GString *out, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    const json_t *device = json_array_get(json_object_get(document, "devices"), 0);
    for (size_t row = 0; row <= json_array_size(results); row++)
        for (size_t c = 0; c < G_N_ELEMENTS(csv_columns); c++) {
            if (row)
                add_csv_field(out, json_array_get(results, row - 1), csv_columns[c], device);
            else
                g_string_append(out, csv_columns[c]);
            g_string_append_c(out, c + 1 < G_N_ELEMENTS(csv_columns) ? ',' : '\n');
        }
}
