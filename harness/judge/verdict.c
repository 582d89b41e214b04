#include "judge/judge.h"
#include "op/shape.h"
#include "report/document.h"

const char *const status_names[] = {"pass", "wrong", "imprecise", "crash", "timeout", "skip", NULL};
const char *const gate_names[] = {"none", "integrity", "bound", "exact", "noise", NULL};

void verdict_conclude(test_verdict *verdict, test_status status, test_gate gate, const char *format, ...)
{
    if (status_failed(verdict->status))
        return;
    verdict->status = status;
    verdict->gate = gate;
    va_list args;
    va_start(args, format);
    g_vsnprintf(verdict->message, sizeof verdict->message, format, args);
    va_end(args);
}

/* Figures that only summarise get four digits, which keeps a large document readable. */
static json_t *figure(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return document_number(g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.4g", value), NULL));
}

static json_t *element_json(const verdict_element *e, const op_shape *shape)
{
    uint64_t cols = MAX(op_shape_extent(shape, e->operand).cols, 1);
    return json_pack("{ss sI sI sI so so so so}", "operand", shape->op->operands[e->operand].name, "index",
                     (json_int_t)e->index, "row", (json_int_t)(e->index / cols), "col", (json_int_t)(e->index % cols),
                     "got", document_number(e->got), "expected", document_number(e->expected), "ulp", figure(e->ulp),
                     "bound", figure(e->bound));
}

static json_t *map_json(const test_verdict *v)
{
    json_t *rows = json_array();
    for (unsigned r = 0; r < v->map_rows; r++) {
        char digits[DOCUMENT_MAP_COLS];
        for (unsigned c = 0; c < v->map_cols; c++)
            digits[c] = (char)('0' + v->map[r][c]);
        json_array_append_new(rows, json_stringn(digits, v->map_cols));
    }
    return rows;
}

static void add_figures(json_t *result, const test_verdict *v, const op_shape *shape)
{
    json_t *histogram = json_array(), *gates = json_array();
    for (int bin = 0; bin < DOCUMENT_ULP_BINS; bin++)
        json_array_append_new(histogram, json_integer((json_int_t)v->histogram[bin]));
    for (int gate = GATE_INTEGRITY; gate <= GATE_NOISE; gate++)
        if (v->gates >> gate & 1)
            json_array_append_new(gates, json_string(gate_names[gate]));
    json_object_update_new(result, json_pack("{so sI sI so so so so so so so}", "gates", gates, "elements",
                                             (json_int_t)v->elements, "length", (json_int_t)op_shape_length(shape),
                                             "max_ulp", figure(v->max_ulp), "mean_ulp", figure(v->mean_ulp),
                                             "bound_used", figure(v->bound_used), "max_error", figure(v->max_error),
                                             "max_bound", figure(v->max_bound), "ulp_histogram", histogram, "worst",
                                             element_json(&v->worst, shape)));
    if (v->gates >> GATE_NOISE & 1)
        json_object_set_new(result, "noise", figure(v->noise));
}

json_t *check_verdict_json(const test_verdict *verdict, const op_shape *shape)
{
    json_t *result = json_pack("{ss}", "status", status_names[verdict->status]);
    if (verdict->gate != GATE_NONE)
        json_object_set_new(result, "gate", json_string(gate_names[verdict->gate]));
    if (*verdict->message)
        json_object_set_new(result, "message", document_text(verdict->message));
    if (verdict->elements && verdict->status != STATUS_SKIP)
        add_figures(result, verdict, shape);
    if (verdict->wrong && status_failed(verdict->status))
        json_object_update_new(result, json_pack("{sI ss so}", "wrong", (json_int_t)verdict->wrong, "pattern",
                                                 verdict->pattern, "map", map_json(verdict)));
    return result;
}
