#include "kernel/slice.h"

#include "base/memory.h"
#include "base/text.h"
#include "op/tiling.h"

enum { MAX_TRIES = 1024, MAX_SLICES = 1 << 16 };

static uint64_t operand_end(const op_shape *shape, int operand)
{
    op_extent extent = op_shape_extent(shape, operand);
    return op_extent_end(&extent);
}

static bool is_cut(const expression_scope *scope, int operand)
{
    return scope->kernel->manifest->bound >> operand & 1 && scope->shape->op->operands[operand].cut != OP_WHOLE &&
           operand_end(scope->shape, operand);
}

/* The shape with `size` for its split variable. Rows that are cut short keep their stride. */
static bool narrow(const expression_scope *scope, int split, int64_t size, op_shape *slice)
{
    const op_shape *whole = scope->shape;
    *slice = *whole;
    op_shape_set(slice, split, size);
    for (int i = 0; i < (int)op_count_operands(whole->op); i++)
        if (is_cut(scope, i) && whole->op->operands[i].cut == OP_BY_COLS && op_shape_extent(whole, i).rows > 1)
            op_shape_set(slice, OP_STRIDE(i), whole->value[OP_STRIDE(i)]);
    return op_shape_finish(slice, NULL);
}

static uint64_t advance(const op_shape *slice, int operand)
{
    op_extent extent = op_shape_extent(slice, operand);
    return slice->op->operands[operand].cut == OP_BY_ROWS ? extent.rows * extent.stride_bytes : extent.row_bytes;
}

uint64_t slicing_headroom(const dev_info *device)
{
    return device->limits.binding_bytes / 16;
}

/* Whether each cut operand fits a binding, with the bytes that trail it in its span. */
static bool within_limit(const expression_scope *scope, const uint64_t *spans, const op_shape *slice)
{
    for (int i = 0; i < (int)op_count_operands(slice->op); i++) {
        uint64_t trailing = spans[i] - MIN(spans[i], operand_end(scope->shape, i));
        if (is_cut(scope, i) && operand_end(slice, i) + MAX(trailing, slicing_headroom(scope->device)) >
                                    scope->device->limits.binding_bytes)
            return false;
    }
    return true;
}

static bool accepts(expression_scope scope, const op_shape *slice)
{
    scope.shape = slice;
    return expression_check_where(&scope, NULL);
}

static bool try_size(const expression_scope *scope, const uint64_t *spans, int split, int64_t size, slicing *slices)
{
    int64_t total = scope->shape->value[split];
    slices->count = (total + size - 1) / size;
    if (slices->count > MAX_SLICES || !narrow(scope, split, size, &slices->full) ||
        !within_limit(scope, spans, &slices->full))
        return false;
    for (int i = 0; i < (int)op_count_operands(scope->shape->op); i++) {
        slices->advance[i] = is_cut(scope, i) ? advance(&slices->full, i) : 0;
        if (slices->advance[i] % scope->device->limits.offset_alignment)
            return false;
    }
    if (!narrow(scope, split, total - (int64_t)(slices->count - 1) * size, &slices->last))
        return false;
    return accepts(*scope, &slices->full) && accepts(*scope, &slices->last);
}

/* Why the kernel cannot be given a part of the operand, or NULL if it can. */
static char *obstacle(const expression_scope *scope, int operand)
{
    const op_contract *contract = &scope->kernel->contract;
    const op_operand *o = &contract->op->operands[operand];
    if (scope->kernel->manifest->prepared)
        return g_strdup(", and prepared weights cannot be cut into slices");
    if (contract->in_place[operand] && !op_contract_is_exactly_in_place(contract, operand))
        return g_strdup_printf(", and %s cannot be cut while it lies over another operand", o->name);
    if (!is_cut(scope, operand))
        return NULL;
    op_layout layout = op_layout_for(contract->layout[operand], op_shape_extent(scope->shape, operand).type);
    if (layout == OP_LAYOUT_SPLIT || (layout == OP_LAYOUT_PLANES && o->cut == OP_BY_COLS))
        return g_strdup_printf(", and the layout of %s cannot be cut", o->name);
    if (o->cut != OP_BY_COLS)
        return NULL;
    if (op_shape_extent(scope->shape, operand).rows > 1 && !(op_contract_variables(contract) >> OP_STRIDE(operand) & 1))
        return g_strdup_printf(", and to run in slices the kernel must take %s_stride", o->name);
    return NULL;
}

/* Takes the largest size, from an estimate downward, at which all spans stay aligned and the kernel accepts the
 * slices. Round sizes come first, since they suit most kernels. */
static bool cut(const expression_scope *scope, const uint64_t *spans, slicing *slices)
{
    const op_def *op = scope->shape->op;
    int split = op_find_variable(op, op->split, NULL);
    double room = (double)(scope->device->limits.binding_bytes - slicing_headroom(scope->device)), share = 1;
    for (int i = 0; i < (int)op_count_operands(op); i++)
        if (is_cut(scope, i))
            share = MIN(share, room / (double)spans[i]);
    int64_t most = (int64_t)(share * (double)scope->shape->value[split]);
    for (int64_t step = 256; step; step /= 16)
        for (int64_t size = most / step * step, tries = 0; size > 0 && tries < MAX_TRIES; size -= step, tries++)
            if (try_size(scope, spans, split, size, slices))
                return true;
    return false;
}

static bool too_large(const expression_scope *scope, int operand, uint64_t bytes, const char *why, GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "%s takes %s and a binding holds %s%s",
                scope->shape->op->operands[operand].name, text_bytes((double)bytes).text,
                text_bytes((double)scope->device->limits.binding_bytes).text, why);
}

bool slicing_choose(const expression_scope *scope, const uint64_t *spans, slicing *slices, GError **error)
{
    const op_def *op = scope->shape->op;
    int n_operands = (int)op_count_operands(op), large = -1;
    for (int i = 0; i < n_operands; i++)
        if (scope->kernel->manifest->bound >> i & 1 && spans[i] > scope->device->limits.binding_bytes) {
            if (!op->split || !op_slices_are_alike(scope->shape) || !is_cut(scope, i))
                return too_large(scope, i, spans[i], "", error);
            large = i;
        }
    *slices = (slicing){.count = 1, .last = *scope->shape};
    if (large < 0)
        return true;
    for (int i = 0; i < n_operands; i++) {
        g_autofree char *why = obstacle(scope, i);
        if (why)
            return too_large(scope, large, spans[large], why, error);
    }
    if (cut(scope, spans, slices))
        return true;
    return too_large(scope, large, spans[large], ", and no size of slice suits the kernel", error);
}

dev_span slicing_span(const slicing *slices, uint64_t index, int operand, dev_span whole)
{
    uint64_t start = index * slices->advance[operand];
    dev_span part = {.buffer = whole.buffer, .offset = whole.offset + start, .bytes = whole.bytes - start};
    if (slices->advance[operand] && index + 1 < slices->count)
        part.bytes = MIN(part.bytes, round_up(operand_end(&slices->full, operand), BINDING_GRAIN));
    return part;
}
