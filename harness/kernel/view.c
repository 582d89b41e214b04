#include "kernel/view.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The bytes over which a format spreads a run of 4-bit weights: the first half in the low nibbles, the rest above. */
static const size_t nibble_runs[REF_TYPE_COUNT] = {
    [REF_Q4_0] = 16, [REF_Q4_1] = 16,   [REF_Q5_0] = 16,   [REF_Q4_K] = 32, [REF_Q5_K] = 32,
    [REF_Q5_1] = 16, [REF_IQ4_NL] = 16, [REF_IQ4_XS] = 16, [REF_MXFP4] = 16};

static bool read_number(kernel *k, const char *text, int line, manifest_item *item, GError **error)
{
    *item = (manifest_item){.text = manifest_keep(k->manifest, g_strdup(text)), .line = line};
    return expression_check(k, item, false, error);
}

/* Cuts NAME(ARGUMENT), or NAME[ARGUMENT], into its name, and returns the argument or NULL. */
static char *take_argument(char *text, const char *brackets)
{
    char *open = strchr(text, brackets[0]);
    if (!open || !g_str_has_suffix(text, brackets + 1))
        return NULL;
    text[strlen(text) - 1] = '\0';
    *open = '\0';
    g_strchomp(text);
    return g_strstrip(open + 1);
}

static bool read_range(kernel *k, weight_view *view, char *text, GError **error)
{
    const char *range = take_argument(text, "[]");
    view->operand = op_find_operand(k->contract.op, text, error);
    if (view->operand < 0)
        return false;
    if (!op_is_weights(&k->contract.op->operands[view->operand]))
        return fail(error, ERROR_INPUT, "only weights have views, not %s", text);
    if (k->contract.layout[view->operand] != OP_LAYOUT_PLAIN)
        return fail(error, ERROR_INPUT, "%s cannot have both a layout and views", text);
    g_auto(GStrv) ends = expr_split(range ? range : "", ":");
    if (range && g_strv_length(ends) != 2)
        return fail(error, ERROR_INPUT, "some bytes of each block are written %s[FROM:TO]", text);
    return !range || (read_number(k, ends[0], view->line, &view->from, error) &&
                      read_number(k, ends[1], view->line, &view->to, error));
}

static bool read_option(kernel *k, weight_view *view, char *text, GError **error)
{
    enum { TRANSPOSED, TILE, NIBBLES, WIDENED };
    static const char *const names[] = {"transposed", "tile", "nibbles", "widened", NULL};
    static const char *const orders[] = {"low_first", "high_first", NULL};
    const char *argument = take_argument(text, "()");
    int option = text_choose("option of a view", text, names, error);
    if (option < 0)
        return false;
    if (option != TRANSPOSED && (option == WIDENED) == (argument != NULL))
        return fail(error, ERROR_INPUT, "%s takes %s value", text, argument ? "no" : "a");
    view->transposed |= option == TRANSPOSED || option == TILE;
    view->widened |= option == WIDENED;
    if (option == NIBBLES) {
        int order = text_choose("order of nibbles", argument, orders, error);
        view->nibbles = order == 0 ? NIBBLES_LOW_FIRST : NIBBLES_HIGH_FIRST;
        return order >= 0;
    }
    return !argument || read_number(k, argument, view->line, option == TILE ? &view->tile : &view->unit, error);
}

bool view_read(kernel *k, size_t scratch, const ini_entry *entry, GError **error)
{
    weight_view *view = manifest_keep(k->manifest, g_new0(weight_view, 1));
    view->name = entry->key;
    view->line = entry->line;
    g_auto(GStrv) items = ini_list(entry->value);
    if (!items[0])
        return fail(error, ERROR_INPUT, "a view names its weights, as in %s = w[0:2]", entry->key);
    for (char **item = items; *item; item++)
        if (!(item == items ? read_range : read_option)(k, view, *item, error))
            return false;
    if (view->widened && view->nibbles)
        return fail(error, ERROR_INPUT, "a view holds either nibbles or f16 values, not both");
    k->manifest->views[scratch] = view;
    k->manifest->prepared |= 1U << scratch;
    k->manifest->bound |= 1U << view->operand;
    return true;
}

/* A view at one shape. Its offset and its stride count blocks, as its operand's do. */
typedef struct {
    op_extent of;
    int64_t from, to, unit, tile;
    uint64_t part, row_bytes; /* what it holds of a block, and of a row */
    uint64_t offset_bytes, stride_bytes;
} geometry;

static bool evaluate(const manifest_item *item, const expression_scope *scope, int64_t *value, GError **error)
{
    return !item->text || expression_value(item, scope, value, error);
}

static bool check_range(const weight_view *view, const kernel *k, const geometry *g, GError **error)
{
    const char *type = ref_type_names[g->of.type];
    size_t block = ref_formats[g->of.type].block_bytes, run = nibble_runs[g->of.type];
    if (g->from < 0 || g->to <= g->from || g->to > (int64_t)block)
        return fail_at(k, view->line, error, "a block of %s has %zu bytes, so it has no [%" PRId64 ":%" PRId64 "]",
                       type, block, g->from, g->to);
    if (view->nibbles && (!run || (g->to - g->from) % run))
        return fail_at(k, view->line, error, "%s is not whole runs of the nibbles of %s", view->name, type);
    bool has_halves =
        g->of.type == REF_F16 || (ref_formats[g->of.type].n_scales && ref_formats[g->of.type].scale_type == REF_F16);
    if (view->widened && (!has_halves || (g->to - g->from) % 2))
        return fail_at(k, view->line, error, "%s is not f16 values of %s, so it cannot be widened", view->name, type);
    return true;
}

static bool measure(const weight_view *view, const expression_scope *scope, geometry *g, GError **error)
{
    *g = (geometry){.of = op_shape_extent(scope->shape, view->operand)};
    uint64_t block = ref_formats[g->of.type].block_bytes;
    g->to = (int64_t)block;
    if (!evaluate(&view->from, scope, &g->from, error) || !evaluate(&view->to, scope, &g->to, error) ||
        !check_range(view, scope->kernel, g, error))
        return false;
    g->part = (uint64_t)(g->to - g->from) * (view->widened ? 2 : 1);
    g->row_bytes = g->of.row_bytes / block * g->part;
    g->offset_bytes = g->of.offset_bytes / block * g->part;
    g->stride_bytes = g->of.stride_bytes / block * g->part;
    g->unit = (int64_t)g->part;
    g->tile = (int64_t)MAX(g->of.rows, 1);
    if (!evaluate(&view->unit, scope, &g->unit, error) || !evaluate(&view->tile, scope, &g->tile, error))
        return false;
    if (g->unit < 1 || g->tile < 1 || g->tile > UINT32_MAX)
        return fail_at(scope->kernel, view->line, error, "the unit and the tile of %s must be from 1 to 2^32",
                       view->name);
    return g->row_bytes % g->unit == 0 ||
           fail(error, ERROR_UNSUPPORTED, "a row of %s is not whole units of %" PRId64 " bytes", view->name, g->unit);
}

bool view_bytes(const weight_view *view, const expression_scope *scope, int64_t *bytes, GError **error)
{
    geometry g;
    if (!measure(view, scope, &g, error))
        return false;
    double rows = (double)(view->transposed ? round_up(g.of.rows, g.tile) : g.of.rows);
    double pitch = (double)(view->transposed ? g.row_bytes : g.stride_bytes);
    *bytes = (int64_t)CLAMP((double)g.offset_bytes + (rows - 1) * pitch + (double)g.row_bytes, 0, 0x1p62);
    return true;
}

static void pair_nibbles(const uint8_t *run, size_t bytes, bool high_first, uint8_t *to)
{
    for (size_t i = 0; i < bytes; i++) {
        size_t first = 2 * i % bytes, shift = 2 * i / bytes * 4;
        int even = run[first] >> shift & 15, odd = run[first + 1] >> shift & 15;
        to[i] = (uint8_t)(high_first ? even << 4 | odd : odd << 4 | even);
    }
}

static void gather_row(const weight_view *view, const geometry *g, const uint8_t *row, uint8_t *to)
{
    size_t block = ref_formats[g->of.type].block_bytes, run = nibble_runs[g->of.type];
    for (const uint8_t *from = row + g->from; from < row + g->of.row_bytes; from += block, to += g->part)
        if (view->widened)
            for (size_t i = 0; i < g->part / sizeof(float); i++)
                ref_store(REF_F32, to, i, ref_load(REF_F16, from, i));
        else if (view->nibbles)
            for (size_t at = 0; at < g->part; at += run)
                pair_nibbles(from + at, run, view->nibbles == NIBBLES_HIGH_FIRST, to + at);
        else
            memcpy(to, from, g->part);
}

static void fill(const weight_view *view, const geometry *g, const uint8_t *weights, uint8_t *to)
{
    uint64_t unit = g->unit, tile = g->tile;
    g_autofree uint8_t *row = g_malloc(g->row_bytes);
    to += g->offset_bytes;
    if (view->transposed && g->of.rows % tile)
        memset(to + g->of.rows / tile * tile * g->row_bytes, 0, tile * g->row_bytes);
    for (uint64_t r = 0; r < g->of.rows; r++) {
        gather_row(view, g, weights + g->of.offset_bytes + r * g->of.stride_bytes, row);
        if (!view->transposed)
            memcpy(to + r * g->stride_bytes, row, g->row_bytes);
        for (uint64_t at = 0; view->transposed && at < g->row_bytes; at += unit)
            memcpy(to + r / tile * tile * g->row_bytes + at * tile + r % tile * unit, row + at, unit);
    }
}

bool views_fill(const expression_scope *scope, uint8_t *const *operands, uint8_t *const *scratch, GError **error)
{
    for (size_t i = 0; i < MAX_SCRATCH; i++) {
        const weight_view *view = scope->kernel->manifest->views[i];
        geometry g;
        if (view && !measure(view, scope, &g, error))
            return false;
        if (view)
            fill(view, &g, operands[view->operand], scratch[i]);
    }
    return true;
}
