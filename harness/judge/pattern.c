#include "judge/pattern.h"

#include <inttypes.h>

enum { LONGEST_PERIOD = 256, PERIODS_SEEN = 3 };

static bool repeats(const bool *wrong, uint64_t n, uint64_t period)
{
    for (uint64_t i = period; i < n; i++)
        if (wrong[i] != wrong[i - period])
            return false;
    return true;
}

typedef struct {
    uint64_t count, first, last;
} run;

static run survey(const bool *wrong, uint64_t n)
{
    run r = {0};
    for (uint64_t i = 0; i < n; i++)
        if (wrong[i]) {
            r.first = r.count ? r.first : i;
            r.last = i;
            r.count++;
        }
    return r;
}

static bool is_solid(run r)
{
    return r.last - r.first + 1 == r.count;
}

/* Appends what is special along one axis. False if nothing is. */
static bool describe_axis(GString *text, const bool *wrong, uint64_t n, const char *unit)
{
    run r = survey(wrong, n);
    if (r.count == n)
        return false;
    const char *lead = text->len ? ", and" : "only";
    if (is_solid(r) && (r.last == n - 1 || r.first == 0)) {
        g_string_append_printf(text, "%s the %s ", lead, r.first ? "last" : "first");
        if (r.count > 1)
            g_string_append_printf(text, "%" PRIu64 " ", r.count);
        g_string_append_printf(text, "of %" PRIu64 " %ss", n, unit);
        return true;
    }
    if (is_solid(r)) {
        g_string_append_printf(text, "%s %s%s %" PRIu64, lead, unit, r.count > 1 ? "s" : "", r.first);
        if (r.count > 1)
            g_string_append_printf(text, " to %" PRIu64, r.last);
        g_string_append_printf(text, " of %" PRIu64, n);
        return true;
    }
    for (uint64_t period = 2; period <= LONGEST_PERIOD && period * PERIODS_SEEN <= n; period++) {
        run within = survey(wrong, period);
        if (!repeats(wrong, n, period) || !is_solid(within))
            continue;
        g_string_append_printf(text, "%s %ss whose index %% %" PRIu64 " is %" PRIu64, lead, unit, period, within.first);
        if (within.count > 1)
            g_string_append_printf(text, " to %" PRIu64, within.last);
        return true;
    }
    return false;
}

/* What the wrong values have in common, or NULL. */
static char *describe_values(const wrong_output *d, uint64_t count)
{
    uint64_t nans = 0, infinities = 0, zeros = 0, scaled = 0, wrong = 0;
    double factor = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!d->is_wrong[i])
            continue;
        double got = ref_load(d->extent->type, d->got, i), ratio = got / d->want[i].value;
        factor = wrong ? factor : ratio;
        wrong++;
        nans += isnan(got) != 0;
        infinities += isinf(got) != 0;
        zeros += got == 0;
        scaled += fabs(ratio - factor) < 0.01 * fabs(factor - 1);
    }
    if (nans == wrong || infinities == wrong || zeros == wrong)
        return g_strdup(nans ? "NaN" : zeros ? "zero" : "infinite");
    int digits = fabs(factor - 1) < 5e-5 ? 8 : 5;
    return scaled == wrong && wrong >= 4 ? g_strdup_printf("%.*g times the right value", digits, factor) : NULL;
}

static void draw_map(const wrong_output *d, test_verdict *v)
{
    uint64_t rows = d->extent->rows, cols = d->extent->cols;
    uint64_t wrong[MAP_ROWS][MAP_COLS] = {0}, all[MAP_ROWS][MAP_COLS] = {0};
    v->map_rows = (unsigned)MIN(rows, MAP_ROWS);
    v->map_cols = (unsigned)MIN(cols, MAP_COLS);
    for (uint64_t r = 0; r < rows; r++)
        for (uint64_t c = 0; c < cols; c++) {
            uint64_t y = r * v->map_rows / rows, x = c * v->map_cols / cols;
            wrong[y][x] += d->is_wrong[r * cols + c];
            all[y][x]++;
        }
    for (unsigned y = 0; y < v->map_rows; y++)
        for (unsigned x = 0; x < v->map_cols; x++)
            v->map[y][x] = (uint8_t)((9 * wrong[y][x] + all[y][x] - 1) / MAX(all[y][x], 1));
}

void pattern_find(const wrong_output *d, test_verdict *verdict)
{
    uint64_t rows = d->extent->rows, cols = d->extent->cols, wrong = 0;
    g_autofree bool *in_row = g_new0(bool, rows);
    g_autofree bool *in_col = g_new0(bool, cols);
    for (uint64_t r = 0; r < rows; r++)
        for (uint64_t c = 0; c < cols; c++)
            if (d->is_wrong[r * cols + c]) {
                in_row[r] = true;
                in_col[c] = true;
                wrong++;
            }

    /* The elements of a product with one vector are the matrix's rows. */
    const char *across = rows > 1 ? "column" : d->operand->cut == OP_BY_COLS ? "row" : "element";
    g_autoptr(GString) text = g_string_new(NULL);
    bool special = describe_axis(text, in_row, rows, "row");
    special |= describe_axis(text, in_col, cols, across);
    if (wrong == rows * cols)
        g_string_printf(text, "all of %s", d->operand->name);
    else if (!special)
        g_string_printf(text, "%" PRIu64 " of %" PRIu64 " elements, scattered", wrong, rows * cols);
    g_autofree char *values = verdict->unwritten == wrong ? g_strdup("never written") : describe_values(d, rows * cols);
    g_snprintf(verdict->pattern, sizeof verdict->pattern, "%s%s%s", text->str, values ? "; " : "",
               values ? values : "");
    draw_map(d, verdict);
}
