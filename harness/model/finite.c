#include "model/finite.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "op/data.h"
#include "reference/fast/parallel.h"

/* About what it costs, in nanoseconds, to decode a weight. */
static const double DECODING_COST = 2;

typedef uint32_t words __attribute__((vector_size(16)));
enum { WORDS = sizeof(words) / sizeof(uint32_t) };

bool finite_floats(const float *values, size_t count)
{
    words carries = {0};
    size_t done = 0;
    for (; done + WORDS <= count; done += WORDS) {
        words bits;
        memcpy(&bits, values + done, sizeof bits);
        carries |= (bits & 0x7F800000) + 0x00800000; /* only an exponent of all ones carries into the sign */
    }
    bool finite = !((carries[0] | carries[1] | carries[2] | carries[3]) >> 31);
    for (; done < count; done++)
        finite = finite && isfinite(values[done]);
    return finite;
}

/* Sets the flaw's column and value. `room` is for twice `cols`. */
static bool find_in_row(ref_type type, const uint8_t *row, uint64_t cols, double *room, finite_flaw *flaw)
{
    const ref_format *format = &ref_formats[type];
    format->decode(row, cols / format->block_values, room, room + cols);
    for (uint64_t col = 0; col < cols; col++)
        if (!isfinite(room[col])) {
            flaw->col = col;
            flaw->value = room[col];
            flaw->in_block = format->block_values > 1;
            return true;
        }
    return false;
}

bool finite_find_in_outputs(const model_step *step, finite_flaw *flaw)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!step->outputs[o])
            continue;
        const op_extent *extent = &step->data->extent[o];
        g_autofree double *room = g_new(double, 2 * extent->cols);
        flaw->operand = o;
        flaw->name = step->place.shape.op->operands[o].name;
        for (flaw->row = 0; flaw->row < extent->rows; flaw->row++)
            if (find_in_row(extent->type, step->outputs[o] + flaw->row * extent->row_bytes, extent->cols, room, flaw))
                return true;
    }
    return false;
}

typedef struct {
    const model_tensor *tensor;
    uint64_t first;
    GMutex lock;
    finite_flaw flaw; /* the first so far, if it has a name */
} tensor_search;

static void search_rows(void *context, size_t start, size_t count)
{
    tensor_search *search = context;
    const model_tensor *tensor = search->tensor;
    g_autofree uint8_t *row = g_malloc(ref_bytes(tensor->type, tensor->cols));
    g_autofree double *room = g_new(double, 2 * tensor->cols);
    finite_flaw flaw = {.name = tensor->name ? tensor->name : "without a name"};
    for (flaw.row = search->first + start; flaw.row < search->first + start + count; flaw.row++) {
        model_tensor_read(tensor, flaw.row, 1, row);
        if (!find_in_row(tensor->type, row, tensor->cols, room, &flaw))
            continue;
        g_mutex_lock(&search->lock);
        if (!search->flaw.name || flaw.row < search->flaw.row)
            search->flaw = flaw;
        g_mutex_unlock(&search->lock);
        return;
    }
}

bool finite_find_in_weight(const model_weight *w, finite_flaw *flaw)
{
    for (size_t e = 0; e < w->n_stacked; e++) {
        tensor_search search = {.tensor = &w->tensor[e], .first = w->first};
        g_mutex_init(&search.lock);
        ref_parallel_for(w->rows, DECODING_COST * (double)search.tensor->cols, search_rows, &search);
        g_mutex_clear(&search.lock);
        if (search.flaw.name) {
            *flaw = search.flaw;
            return true;
        }
    }
    return false;
}

const char *finite_value_name(double value)
{
    if (isnan(value))
        return "NaN";
    return value > 0 ? "infinity" : "minus infinity";
}

char *finite_weight_text(const finite_flaw *flaw)
{
    return g_strdup_printf("the weight %s holds %s at row %" PRIu64 ", column %" PRIu64 "%s", flaw->name,
                           finite_value_name(flaw->value), flaw->row, flaw->col,
                           flaw->in_block ? ", since the scale of that block is not finite" : "");
}

json_t *finite_weight_json(const finite_flaw *flaw)
{
    return json_pack("{so sI sI so}", "tensor", json_of_text(flaw->name), "row", (json_int_t)flaw->row, "col",
                     (json_int_t)flaw->col, "value", json_of_real(flaw->value));
}
