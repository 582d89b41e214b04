/* A comparison for a terminal or a pull request. */
#include <math.h>

#include "report/change.h"
#include "report/comparison.h"
#include "report/escape.h"
#include "report/timings.h"

enum { LISTED_VERDICTS = 40 };

typedef struct {
    GString *text;
    bool markdown;
} writer;

static void put_line(writer w, const char *line)
{
    g_string_append(w.text, w.markdown ? "- " : "");
    (w.markdown ? escape_markdown : escape_plain)(w.text, line);
    g_string_append_c(w.text, '\n');
}

static void put_table(writer w, const text_table *rows)
{
    if (!text_table_rows(rows))
        return;
    g_string_append_c(w.text, '\n');
    (w.markdown ? text_table_markdown : text_table_plain)(w.text, rows);
}

static void put_devices(writer w, const char *side, const json_t *document)
{
    const json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *d = json_array_get(devices, i);
        g_autofree char *line =
            g_strdup_printf("%s: %s, %s (%s %s)", side, document_get_text(d, "id"), document_get_text(d, "name"),
                            document_get_text(d, "driver"), document_get_text(d, "driver_version"));
        put_line(w, line);
    }
}

/* "a", or "a -> b" if a field differs between the sides. */
static void add_either(text_table *rows, const json_t *result, const char *key)
{
    const char *was = document_get_text(json_object_get(result, "old"), key);
    const char *is = document_get_text(json_object_get(result, "new"), key);
    if (*was && *is && !g_str_equal(was, is))
        text_table_add(rows, "%s -> %s", was, is);
    else
        text_table_add(rows, "%s", *is ? is : was);
}

static void add_time(text_table *rows, const json_t *side)
{
    double seconds = document_get_number(side, "seconds");
    text_table_add(rows, "%s", seconds > 0 ? text_seconds(seconds).text : document_get_text(side, "status"));
}

static bool is_regression(const json_t *result)
{
    return g_str_equal(document_get_text(result, "status"), "regressed");
}

static void put_times(writer w, const json_t *results)
{
    g_autoptr(text_table) rows = text_table_new(
        (const char *const[]){"op", "shape", "kernel", ">old", ">new", ">new/old", "range", "change", NULL});
    bool by_cpu_time = false;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        change_ratio ratio = change_read(result, "ratio");
        by_cpu_time |= g_str_equal(document_get_text(result, "ratio_of"), "cpu_seconds");
        text_table_add(rows, "%s", document_get_text(result, "op"));
        text_table_add(rows, "%s", document_get_text(result, json_object_get(result, "shape") ? "shape" : "case"));
        add_either(rows, result, "kernel");
        add_time(rows, json_object_get(result, "old"));
        add_time(rows, json_object_get(result, "new"));
        if (ratio.value > 0) {
            text_table_add(rows, "%.3f", ratio.value);
            text_table_add(rows, "%.3f to %.3f", ratio.low, ratio.high);
        } else {
            text_table_skip(rows, 2);
        }
        text_table_add(rows, "%s%s", document_get_text(result, "change"), is_regression(result) ? " (regression)" : "");
    }
    put_table(w, rows);
    if (by_cpu_time)
        g_string_append(w.text,
                        "\nOn one software device, new/old is of CPU time, which a busy machine disturbs less.\n");
}

static void put_verdicts(writer w, const json_t *results)
{
    g_autoptr(text_table) rows =
        text_table_new((const char *const[]){"change", "case", "kernel", "device", "status", "why", NULL});
    size_t count = 0;
    for (const char *const *kind = (const char *const[]){"broken", "changed", "fixed", NULL}; *kind; kind++)
        for (size_t i = 0; i < json_array_size(results); i++) {
            const json_t *result = json_array_get(results, i);
            if (!g_str_equal(document_get_text(result, "change"), *kind) || count++ >= LISTED_VERDICTS)
                continue;
            text_table_add(rows, "%s", *kind);
            text_table_add(rows, "%s", document_get_text(result, "case"));
            add_either(rows, result, "kernel");
            add_either(rows, result, "device");
            add_either(rows, result, "status");
            text_table_add(rows, "%s", document_get_text(json_object_get(result, "new"), "message"));
        }
    put_table(w, rows);
    if (count > LISTED_VERDICTS)
        g_string_append_printf(w.text, "\nand %zu more, which --json lists\n", count - LISTED_VERDICTS);
}

/* The cases of one kernel on one device that pass on both sides. */
typedef struct {
    const json_t *first;
    size_t cases, worse, better;
    double max_ulp[2], bound_used[2];
} accuracy;

static void add_case(accuracy *a, const json_t *sides[2])
{
    double mean[2];
    for (int s = 0; s < 2; s++) {
        a->max_ulp[s] = fmax(a->max_ulp[s], document_get_number(sides[s], "max_ulp"));
        a->bound_used[s] = fmax(a->bound_used[s], document_get_number(sides[s], "bound_used"));
        mean[s] = document_get_number(sides[s], "mean_ulp");
    }
    a->cases++;
    a->worse += mean[1] > mean[0];
    a->better += mean[1] < mean[0];
}

static GPtrArray *gather_accuracy(const json_t *results)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const json_t *sides[2] = {json_object_get(result, "old"), json_object_get(result, "new")};
        if (!g_str_equal(document_get_text(sides[0], "status"), "pass") ||
            !g_str_equal(document_get_text(sides[1], "status"), "pass"))
            continue;
        char *key = g_strjoin("\n", document_get_text(result, "op"), document_get_text(result, "kernel"),
                              document_get_text(result, "device"), NULL);
        accuracy *a = g_hash_table_lookup(by_key, key);
        if (!a)
            g_ptr_array_add(all, a = g_memdup2(&(accuracy){result}, sizeof *a));
        g_hash_table_insert(by_key, key, a);
        add_case(a, sides);
    }
    return all;
}

static void put_accuracy(writer w, const json_t *results)
{
    g_autoptr(text_table) rows = text_table_new((const char *const[]){
        "op", "kernel", "device", ">cases", ">further off", ">closer", "max ULP", "bound used", NULL});
    g_autoptr(GPtrArray) all = gather_accuracy(results);
    for (size_t i = 0; i < all->len; i++) {
        const accuracy *a = all->pdata[i];
        if (!a->worse && !a->better && a->max_ulp[0] == a->max_ulp[1] && a->bound_used[0] == a->bound_used[1])
            continue;
        text_table_add(rows, "%s", document_get_text(a->first, "op"));
        add_either(rows, a->first, "kernel");
        add_either(rows, a->first, "device");
        text_table_add(rows, "%zu", a->cases);
        text_table_add(rows, "%zu", a->worse);
        text_table_add(rows, "%zu", a->better);
        text_table_add(rows, "%.3g -> %.3g", a->max_ulp[0], a->max_ulp[1]);
        text_table_add(rows, "%.3g -> %.3g", a->bound_used[0], a->bound_used[1]);
    }
    put_table(w, rows);
    if (all->len && !text_table_rows(rows))
        g_string_append(w.text, "\nNo error changed in the cases that pass on both sides.\n");
}

static void put_counts(writer w, const json_t *results)
{
    g_autoptr(json_t) counts = json_object();
    size_t regressions = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *what = document_get_text(json_array_get(results, i), "change");
        json_object_set_new(counts, what, json_integer(json_integer_value(json_object_get(counts, what)) + 1));
        regressions += is_regression(json_array_get(results, i));
    }
    const char *what = NULL, *strong = w.markdown && regressions ? "**" : "";
    json_t *count = NULL;
    g_string_append_printf(w.text, "\n%s%zu regressed%s", strong, regressions, strong);
    const char *separator = "; ";
    json_object_foreach(counts, what, count) {
        g_string_append_printf(w.text, "%s%" JSON_INTEGER_FORMAT " %s", separator, json_integer_value(count), what);
        separator = ", ";
    }
    g_string_append_c(w.text, '\n');
}

void comparison_write(GString *text, const json_t *before, const json_t *after, const json_t *compared, bool markdown)
{
    const writer w = {text, markdown};
    const json_t *results = json_object_get(compared, "results");
    put_devices(w, "old", before);
    put_devices(w, "new", after);
    if (results_kind_of(after) == RESULTS_TIMED) {
        put_times(w, results);
    } else {
        put_verdicts(w, results);
        put_accuracy(w, results);
    }
    put_counts(w, results);
}
