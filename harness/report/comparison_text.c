#include "report/comparison_text.h"

#include <math.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/text_table.h"

enum { LISTED_VERDICTS = 40 };

typedef struct {
    GString *text;
    bool markdown;
    const compared_pair *first, *end;
} writer;

static void put_table(writer w, const text_table *rows)
{
    if (!text_table_rows(rows))
        return;
    g_string_append_c(w.text, '\n');
    (w.markdown ? text_table_markdown : text_table_plain)(w.text, rows);
}

static void put_devices(writer w, const char *side, const result_document *d)
{
    for (guint i = 0; i < d->devices->len; i++) {
        const dev_info *device = &document_device_at(d, i)->info;
        g_autofree char *line = g_strdup_printf("%s: %s, %s (%s %s)", side, device->id, device->name, device->driver,
                                                device->driver_version);
        g_string_append(w.text, w.markdown ? "- " : "");
        (w.markdown ? escape_markdown : escape_plain)(w.text, line);
        g_string_append_c(w.text, '\n');
    }
}

/* "a", or "a -> b" if the sides differ. */
static void add_either(text_table *rows, const char *was, const char *is)
{
    if (g_str_equal(was, is))
        text_table_add(rows, "%s", is);
    else
        text_table_add(rows, "%s -> %s", was, is);
}

static void add_time(text_table *rows, const test_result *side)
{
    if (!side)
        text_table_skip(rows, 1);
    else if (side->timing.seconds.value > 0)
        text_table_add(rows, "%s", text_seconds(side->timing.seconds.value).text);
    else
        text_table_add(rows, "%s", status_names[side->status]);
}

static void put_times(writer w)
{
    g_autoptr(text_table) rows = text_table_new(
        (const char *const[]){"op", "shape", "kernel", ">old", ">new", ">new/old", "range", "change", NULL});
    bool of_cpu_time = false;
    for (const compared_pair *p = w.first; p < w.end; p++) {
        const test_result *latest = p->pair.after ? p->pair.after : p->pair.before;
        of_cpu_time |= p->of_cpu_time;
        text_table_add(rows, "%s", latest->op);
        text_table_add(rows, "%s", latest->shape ? latest->shape : latest->case_id);
        add_either(rows, (p->pair.before ? p->pair.before : latest)->kernel, latest->kernel);
        add_time(rows, p->pair.before);
        add_time(rows, p->pair.after);
        if (p->ratio.value > 0) {
            text_table_add(rows, "%.3f", p->ratio.value);
            text_table_add(rows, "%.3f to %.3f", p->ratio.low, p->ratio.high);
        } else {
            text_table_skip(rows, 2);
        }
        text_table_add(rows, "%s%s", change_names[p->change], p->regressed ? " (regression)" : "");
    }
    put_table(w, rows);
    if (of_cpu_time)
        g_string_append(w.text,
                        "\nOn one software device, new/old is of CPU time, which a busy machine disturbs less.\n");
}

static void add_verdict(text_table *rows, const compared_pair *p)
{
    const test_result *was = p->pair.before, *is = p->pair.after;
    text_table_add(rows, "%s", change_names[p->change]);
    text_table_add(rows, "%s", is->case_id);
    add_either(rows, was->kernel, is->kernel);
    add_either(rows, was->device, is->device);
    add_either(rows, status_names[was->status], status_names[is->status]);
    text_table_add(rows, "%s", is->message ? is->message : "");
}

static void put_verdicts(writer w)
{
    g_autoptr(text_table) rows =
        text_table_new((const char *const[]){"change", "case", "kernel", "device", "status", "why", NULL});
    size_t count = 0;
    for (result_change change = CHANGE_BROKEN; change <= CHANGE_FIXED; change++)
        for (const compared_pair *p = w.first; p < w.end; p++) {
            count += p->change == change;
            if (p->change == change && count <= LISTED_VERDICTS)
                add_verdict(rows, p);
        }
    put_table(w, rows);
    if (count > LISTED_VERDICTS)
        g_string_append_printf(w.text, "\nand %zu more, which --json lists\n", count - LISTED_VERDICTS);
}

/* The cases of one kernel on one device that pass on both sides. */
typedef struct {
    pairing first;
    size_t cases, worse, better;
    double max_ulp[2], bound_used[2];
} drift;

static void add_case(drift *d, pairing pair)
{
    const result_accuracy *sides[2] = {&pair.before->accuracy, &pair.after->accuracy};
    for (int s = 0; s < 2; s++) {
        d->max_ulp[s] = fmax(d->max_ulp[s], sides[s]->max_ulp);
        d->bound_used[s] = fmax(d->bound_used[s], sides[s]->bound_used);
    }
    d->cases++;
    d->worse += sides[1]->mean_ulp > sides[0]->mean_ulp;
    d->better += sides[1]->mean_ulp < sides[0]->mean_ulp;
}

static GPtrArray *gather_drifts(writer w)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const compared_pair *p = w.first; p < w.end; p++) {
        const test_result *is = p->pair.after;
        if (p->change != CHANGE_SAME || is->status != STATUS_PASS)
            continue;
        char *key = g_strjoin("\n", is->op, is->kernel, is->device, NULL);
        drift *d = g_hash_table_lookup(by_key, key);
        if (!d) {
            d = g_new0(drift, 1);
            d->first = p->pair;
            g_ptr_array_add(all, d);
        }
        g_hash_table_insert(by_key, key, d);
        add_case(d, p->pair);
    }
    return all;
}

static void put_accuracy(writer w)
{
    g_autoptr(text_table) rows = text_table_new((const char *const[]){
        "op", "kernel", "device", ">cases", ">further off", ">closer", "max ULP", "bound used", NULL});
    g_autoptr(GPtrArray) all = gather_drifts(w);
    for (size_t i = 0; i < all->len; i++) {
        const drift *d = all->pdata[i];
        if (!d->worse && !d->better && d->max_ulp[0] == d->max_ulp[1] && d->bound_used[0] == d->bound_used[1])
            continue;
        text_table_add(rows, "%s", d->first.after->op);
        add_either(rows, d->first.before->kernel, d->first.after->kernel);
        add_either(rows, d->first.before->device, d->first.after->device);
        text_table_add(rows, "%zu", d->cases);
        text_table_add(rows, "%zu", d->worse);
        text_table_add(rows, "%zu", d->better);
        text_table_add(rows, "%.3g -> %.3g", d->max_ulp[0], d->max_ulp[1]);
        text_table_add(rows, "%.3g -> %.3g", d->bound_used[0], d->bound_used[1]);
    }
    put_table(w, rows);
    if (all->len && !text_table_rows(rows))
        g_string_append(w.text, "\nNo error changed in the cases that pass on both sides.\n");
}

/* Each kind of change is counted where it first came. */
static void put_counts(writer w, size_t regressions)
{
    size_t counts[CHANGE_GONE + 1] = {0};
    for (const compared_pair *p = w.first; p < w.end; p++)
        counts[p->change]++;
    const char *strong = w.markdown && regressions ? "**" : "";
    g_string_append_printf(w.text, "\n%s%zu regressed%s", strong, regressions, strong);
    for (const compared_pair *p = w.first; p < w.end; p++) {
        if (counts[p->change])
            g_string_append_printf(w.text, "%s%zu %s", p == w.first ? "; " : ", ", counts[p->change],
                                   change_names[p->change]);
        counts[p->change] = 0;
    }
    g_string_append_c(w.text, '\n');
}

char *comparison_describe(const comparison *c, bool markdown)
{
    const compared_pair *first = (const compared_pair *)c->pairs->data;
    const writer w = {.text = g_string_new(NULL), .markdown = markdown, .first = first, .end = first + c->pairs->len};
    put_devices(w, "old", c->before);
    put_devices(w, "new", c->after);
    if (document_kind_of(c->after) == DOCUMENT_TIMED) {
        put_times(w);
    } else {
        put_verdicts(w);
        put_accuracy(w);
    }
    put_counts(w, c->counts.fail);
    return g_string_free(w.text, false);
}
