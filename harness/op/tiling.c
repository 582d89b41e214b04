#include "op/tiling.h"

#include <string.h>

#include "op/pick.h"
#include "op/shape.h"

static const double TILED_PERIOD_WORK = 1e6;

enum { BLOCK_SLICES = 32 };

static int axis_of(const op_def *op)
{
    const char *name = op->split ? op->split : op->tiles;
    return name ? op_find_variable(op, name, NULL) : -1;
}

bool op_slices_are_alike(const op_shape *shape)
{
    static const char *const numbering[] = {"max_bias", "heads"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbering); i++) {
        int variable = op_find_variable(shape->op, numbering[i], NULL);
        if (variable >= 0 && shape->given >> variable & 1)
            return false;
    }
    return true;
}

size_t op_choose_period(const op_shape *shape, double most_work, op_shape *part)
{
    static const int64_t periods[] = {251, 127, 61, 31, 7 * BLOCK_SLICES /* for an op that wants whole blocks */};
    int axis = op_slices_are_alike(shape) ? axis_of(shape->op) : -1;
    int64_t chosen = 0;
    for (size_t i = 0; axis >= 0 && i < G_N_ELEMENTS(periods); i++) {
        op_shape tried = *shape;
        op_shape_set(&tried, axis, periods[i]);
        if (2 * periods[i] > shape->value[axis] || !op_shape_finish(&tried, NULL) ||
            (chosen && (periods[i] > chosen || op_shape_work(part) <= most_work)))
            continue;
        *part = tried;
        chosen = periods[i];
    }
    return (size_t)chosen;
}

size_t op_tiled_period(const op_case *c, op_shape *part)
{
    const op_recipe *recipe = &c->shape.op->recipes[c->recipe];
    if (!recipe->tiled || (recipe->needs && !op_shape_meets(&c->shape, recipe->needs)))
        return 0;
    return op_choose_period(&c->shape, TILED_PERIOD_WORK, part);
}

uint64_t op_count_repeats(const op_shape *shape, size_t period)
{
    return (op_size(shape, axis_of(shape->op)) + period - 1) / period;
}

/* Where a repeat starts, in a period of `size` bytes. No two neighbouring repeats are shifted alike. */
static uint64_t start_of(uint64_t repeat, size_t period, uint64_t size)
{
    uint64_t places = period % BLOCK_SLICES ? period : period / BLOCK_SLICES;
    return repeat * (repeat + 1) / 2 % places * (size / places);
}

/* Blocks that differ in their rows repeat as one long row does. */
static void flatten(op_block *whole, op_block *part)
{
    if (whole->rows == part->rows)
        return;
    *whole = (op_block){.bytes = whole->bytes, .rows = 1, .row_bytes = whole->rows * whole->row_bytes};
    *part = (op_block){.bytes = part->bytes, .rows = 1, .row_bytes = part->rows * part->row_bytes};
}

static void copy_repeat(size_t period, uint64_t repeat, op_block whole, op_block part, bool to_whole)
{
    uint64_t first = repeat * part.row_bytes, end = MIN(first + part.row_bytes, whole.row_bytes);
    uint64_t start = start_of(repeat, period, part.row_bytes);
    for (uint64_t row = 0; row < whole.rows; row++)
        for (uint64_t at = first, from = start; at < end; from = 0) {
            uint64_t bytes = MIN(part.row_bytes - from, end - at);
            char *in_whole = (char *)whole.bytes + row * whole.row_bytes + at;
            char *in_part = (char *)part.bytes + row * part.row_bytes + from;
            memcpy(to_whole ? in_whole : in_part, to_whole ? in_part : in_whole, bytes);
            at += bytes;
        }
}

void op_tile(size_t period, op_block whole, op_block part)
{
    flatten(&whole, &part);
    for (uint64_t repeat = 0; repeat * part.row_bytes < whole.row_bytes; repeat++)
        copy_repeat(period, repeat, whole, part, true);
}

void op_untile(size_t period, uint64_t repeat, op_block whole, op_block part)
{
    flatten(&whole, &part);
    copy_repeat(period, repeat, whole, part, false);
}
