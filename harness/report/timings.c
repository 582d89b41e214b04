#include "report/timings.h"

#include <math.h>

#include "report/escape.h"
#include "result/result_json.h"

text_figure timings_figure(double value)
{
    text_figure figure = {""};
    int decimals = value >= 1000 ? 0 : value >= 100 ? 1 : value >= 1 ? 2 : 3;
    if (isfinite(value))
        g_snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    return figure;
}

static void add_figure(text_table *t, double value)
{
    text_table_add(t, "%s", timings_figure(value).text);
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
    if (text && *text)
        g_string_append_printf(list, "%s%s%s", list->len ? "; " : "", prefix, text);
}

static char *warnings_of(const test_result *r)
{
    GString *list = g_string_new(NULL);
    for (int bit = 0; warning_names[bit]; bit++)
        if (r->timing.warnings >> bit & 1)
            add_part(list, "", warning_names[bit]);
    return g_string_free(list, false);
}

static void add_notes(text_table *t, const test_result *r)
{
    g_autoptr(GString) notes = g_string_new(r->timing.winner ? "winner" : "");
    g_autofree char *warnings = warnings_of(r);
    add_part(notes, "rounds ", r->rounds);
    add_part(notes, "", warnings);
    add_part(notes, "", r->message);
    text_table_add(t, "%s", notes->str);
}

static void add_timing(text_table *t, const result_timing *timing)
{
    interval cold = timing->seconds;
    add_seconds(t, cold.value);
    text_table_add(t, "%.1f%%", 50 * (cold.high - cold.low) / cold.value);
    add_figure(t, timing->gb_per_s);
    add_figure(t, timing->gflop_per_s);
    add_share(t, timing->roofline_share);
    text_table_add(t, "%s", timing->roofline_share > 0 ? ceiling_names[timing->roofline] : "");
    add_seconds(t, timing->hot_seconds.value);
    if (timing->ratio.value > 0)
        text_table_add(t, "%.3fx %s", timing->ratio.value, change_names[timing->change]);
    else
        text_table_skip(t, 1);
}

text_table *timings_table(const GPtrArray *results, size_t first)
{
    text_table *t =
        text_table_new((const char *const[]){"op", "shape", "kernel", ">cold", ">+/-", ">GB/s", ">GFLOP/s", ">roofline",
                                             "of", ">hot", "against the first", "notes", NULL});
    for (size_t i = first; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        if (r->model.name)
            continue;
        text_table_add(t, "%s", r->op);
        text_table_add(t, "%s", r->shape ? r->shape : "");
        text_table_add(t, "%s", r->kernel);
        if (r->timing.seconds.value > 0) {
            add_timing(t, &r->timing);
        } else {
            text_table_add(t, "%s", status_names[r->status]);
            text_table_style(t, result_fails_run(r) ? "fail" : "skip");
            text_table_skip(t, 7);
        }
        add_notes(t, r);
    }
    return t;
}

text_table *timings_model_table(const GPtrArray *results)
{
    text_table *t = text_table_new((const char *const[]){"model", "test", ">tokens/s", ">slowest", ">fastest",
                                                         ">a token", ">GB/s", ">of the read ceiling", "notes", NULL});
    for (size_t i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        const result_model *model = &r->model;
        if (!model->name)
            continue;
        double rate = model->tokens_per_s, slowest = NAN, fastest = NAN;
        for (size_t repeat = 0; repeat < model->n_repeats; repeat++) {
            slowest = fmin(slowest, model->repeats[repeat]);
            fastest = fmax(fastest, model->repeats[repeat]);
        }
        text_table_add(t, "%s", model->name);
        text_table_add(t, "%s", r->case_id);
        text_table_add(t, "%s", rate > 0 ? timings_figure(rate).text : status_names[r->status]);
        add_figure(t, slowest);
        add_figure(t, fastest);
        add_seconds(t, 1 / rate);
        add_figure(t, r->timing.gb_per_s > 0 ? r->timing.gb_per_s : NAN);
        add_share(t, r->timing.read_share);
        add_notes(t, r);
    }
    return t;
}

text_table *timings_profile_table(const result_model *model)
{
    text_table *t = text_table_new(
        (const char *const[]){"node", "op", "kernel", ">count", ">each", ">all", ">share", ">GB/s", ">GFLOP/s", NULL});
    for (size_t i = 0; i < model->n_profile; i++) {
        const result_node *node = &model->profile[i];
        text_table_add(t, "%s", node->node);
        text_table_add(t, "%s", node->op);
        text_table_add(t, "%s", node->kernel);
        text_table_add(t, "%" G_GUINT64_FORMAT, node->count);
        add_seconds(t, node->seconds / (double)node->count);
        add_seconds(t, node->seconds);
        add_share(t, node->share);
        add_figure(t, (double)node->bytes / node->seconds / 1e9);
        add_figure(t, (double)node->flops / node->seconds / 1e9);
    }
    return t;
}

char *timings_ceilings(const ceilings *best)
{
    return g_strdup_printf("read %s GB/s; f32 multiply-adds %s GFLOP/s (no matrix units); dependent dispatch %s",
                           timings_figure(best->read_gb_per_s).text, timings_figure(best->f32_gflop_per_s).text,
                           text_seconds(best->dispatch_seconds).text);
}

/* Scripts count on these places, so new columns go at the end. */
static const char *const csv_columns[] = {
    "case",        "op",      "shape",        "kernel",       "device",      "device_name",
    "status",      "seconds", "seconds_low",  "seconds_high", "samples",     "noise",
    "hot_seconds", "bytes",   "flops",        "gb_per_s",     "gflop_per_s", "roofline_share",
    "roofline",    "ratio",   "tokens_per_s", "rounds",       "warnings",    "message"};

/* The columns are named as the fields of the JSON are. */
static void add_csv_row(GString *out, const test_result *r, const char *device_name)
{
    g_autoptr(json_t) fields = result_to_json(r);
    g_autofree char *warnings = warnings_of(r);
    json_object_set_new(fields, "warnings", json_string(warnings));
    json_object_set_new(fields, "device_name", json_of_text(device_name));
    for (size_t c = 0; c < G_N_ELEMENTS(csv_columns); c++) {
        const json_t *value = json_object_get(fields, csv_columns[c]);
        if (json_is_integer(value))
            g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        else if (json_is_real(value))
            g_string_append_printf(out, "%.6g", json_real_value(value));
        else if (json_string_length(value))
            escape_csv(out, json_string_value(value));
        g_string_append_c(out, c + 1 < G_N_ELEMENTS(csv_columns) ? ',' : '\n');
    }
}

void timings_csv(GString *out, const result_document *d)
{
    for (size_t c = 0; c < G_N_ELEMENTS(csv_columns); c++)
        g_string_append_printf(out, "%s%c", csv_columns[c], c + 1 < G_N_ELEMENTS(csv_columns) ? ',' : '\n');
    for (guint i = 0; i < d->results->len; i++)
        add_csv_row(out, d->results->pdata[i], document_device_at(d, 0)->info.name);
}
