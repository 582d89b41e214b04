#include "report/programs.h"

#include <inttypes.h>

#include "report/text_table.h"
#include "report/verdicts.h"

/* The programs that share a row. */
typedef struct {
    const test_result *first;
    size_t count;
    dev_figures least, most;
} program_row;

static program_row *row_for(GArray *rows, const test_result *r, bool each_program)
{
    for (guint i = rows->len; !each_program && i-- > 0;) {
        program_row *row = &g_array_index(rows, program_row, i);
        if (result_same_subject(row->first, r) && g_strcmp0(row->first->pass, r->pass) == 0)
            return row;
    }
    const program_row row = {.first = r, .least = *r->figures, .most = *r->figures};
    g_array_append_val(rows, row);
    return &g_array_index(rows, program_row, rows->len - 1);
}

static void add_to_row(program_row *row, const dev_figures *figures)
{
    row->count++;
    for (dev_figure f = 0; f < DEV_FIGURE_COUNT; f++) {
        row->least.value[f] = MIN(row->least.value[f], figures->value[f]);
        row->most.value[f] = MAX(row->most.value[f], figures->value[f]);
    }
}

static const char *range_cell(text_table *t, const program_row *row, dev_figure f)
{
    uint64_t least = row->least.value[f], most = row->most.value[f];
    if (!dev_figures_have(&row->most, f))
        return NULL;
    return least == most ? text_cell(t, "%" PRIu64, most) : text_cell(t, "%" PRIu64 "-%" PRIu64, least, most);
}

/* Scalar registers follow the others, after a slash. */
static const char *pair_cell(text_table *t, const program_row *row, dev_figure f, dev_figure scalar)
{
    const char *first = range_cell(t, row, f), *second = range_cell(t, row, scalar);
    return first && second ? text_cell(t, "%s / %s", first, second) : first;
}

static void print_table(GString *out, const GArray *rows, bool each_program)
{
    g_autoptr(text_table) t = text_table_new("op", "kernel", "pass", ">programs", ">subgroup", ">registers", ">spills",
                                             ">private", ">shared", ">code", ">occupancy", "first shape");
    for (guint i = 0; i < rows->len; i++) {
        const program_row *row = &g_array_index(rows, program_row, i);
        const test_result *r = row->first;
        text_table_add(t, r->op, r->kernel, r->pass, each_program ? NULL : text_cell(t, "%zu", row->count),
                       range_cell(t, row, DEV_FIGURE_SUBGROUP_SIZE),
                       pair_cell(t, row, DEV_FIGURE_REGISTERS, DEV_FIGURE_SCALAR_REGISTERS),
                       pair_cell(t, row, DEV_FIGURE_SPILLS, DEV_FIGURE_SCALAR_SPILLS),
                       range_cell(t, row, DEV_FIGURE_PRIVATE_BYTES), range_cell(t, row, DEV_FIGURE_SHARED_BYTES),
                       range_cell(t, row, DEV_FIGURE_CODE_BYTES), range_cell(t, row, DEV_FIGURE_OCCUPANCY),
                       each_program ? r->shape : NULL);
    }
    text_table_plain(out, t);
}

static void print_device(GString *out, const dev_info *device, const GPtrArray *results, bool each_program)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(program_row));
    g_autoptr(text_table) skips = text_table_new("skipped", "kernel", "pass", "reason");
    bool tells_registers = false;
    for (guint i = 0; i < results->len; i++) {
        const test_result *r = results->pdata[i];
        if (!g_str_equal(r->device, device->id))
            continue;
        if (r->status == STATUS_SKIP)
            text_table_add(skips, r->op, r->kernel, r->pass, r->message);
        if (!r->figures)
            continue;
        add_to_row(row_for(rows, r, each_program), r->figures);
        tells_registers |= dev_figures_have(r->figures, DEV_FIGURE_REGISTERS);
    }
    if (rows->len == 0 && text_table_is_empty(skips))
        return;
    g_string_append_printf(out, "%s  %s, %s%s\n", device->id, device->name, device->driver_version,
                           rows->len && !tells_registers ? ", which does not tell its registers" : "");
    print_table(out, rows, each_program);
    text_table_plain(out, skips);
    g_string_append_c(out, '\n');
}

char *programs_summarize(const result_document *d, result_counts counts, bool each_program)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < d->devices->len; i++)
        print_device(out, &document_device_at(d, i)->info, d->results, each_program);
    for (guint i = 0; i < d->results->len; i++) {
        const test_result *r = d->results->pdata[i];
        if (!status_failed(r->status))
            continue;
        g_autofree char *account = verdicts_describe(r);
        g_string_append_printf(out, "%s\n", account);
    }
    verdicts_list_gaps(out, d);
    g_string_append_printf(out, "%zu compiled, %zu failed, %zu skipped\n", counts.pass, counts.fail, counts.skip);
    return g_string_free(out, false);
}
