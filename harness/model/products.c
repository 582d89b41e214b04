/* The steps that read a matrix. One that is too large for a buffer or a binding is cut into pieces, a node each. */
#include "model/forward.h"

/* Pieces of so many rows start their part of an output where any device can bind it. */
enum { PIECE_ROWS = 64 };

graph_view forward_vector(graph *g, const model_tensor *tensor)
{
    if (!tensor->rows)
        return (graph_view){0};
    return graph_weight(g, &(model_weight){REF_F32, tensor->cols, false, 1, &(weight_part){tensor, 0, 1}});
}

/* A matrix as the run has it, with no parts yet. */
static model_weight form_of(const graph *g, const model_tensor *matrix)
{
    ref_type quantize = g->plan->options.quantize;
    return (model_weight){quantize ? quantize : matrix->type, round_up(matrix->cols, g->plan->padding)};
}

static bool same_form(model_weight a, model_weight b)
{
    return a.type == b.type && a.cols == b.cols;
}

static graph_view weight_of(graph *g, model_weight form, const weight_part *parts, size_t count)
{
    form.parts = parts;
    form.n_parts = count;
    return graph_weight(g, &form);
}

graph_view forward_matrix(graph *g, const model_tensor *const *matrices, size_t count)
{
    model_weight form = form_of(g, matrices[0]);
    g_autofree weight_part *parts = g_new(weight_part, count);
    for (size_t i = 0; i < count; i++) {
        if (!same_form(form, form_of(g, matrices[i])))
            return (graph_view){0};
        parts[i] = (weight_part){matrices[i], 0, matrices[i]->rows};
    }
    return weight_of(g, form, parts, count);
}

static uint64_t rows_in_piece(const graph *g, model_weight form, uint64_t rows)
{
    uint64_t room = g->plan->piece_bytes / ref_bytes(form.type, form.cols);
    return rows <= room ? rows : room >= PIECE_ROWS ? room / PIECE_ROWS * PIECE_ROWS : MAX(room, 1);
}

static graph_view columns(graph_view v, uint64_t first, uint64_t count)
{
    return (graph_view){v.tensor, v.rows, count, v.offset + first * sizeof(float), v.cols * sizeof(float)};
}

static graph_view row(graph_view v, uint64_t index)
{
    return (graph_view){v.tensor, 1, v.cols, v.offset + index * (v.pitch ? v.pitch : v.cols * sizeof(float))};
}

graph_view forward_embed(graph *g)
{
    const model_tensor *table = &g->plan->file->embedding;
    model_weight form = {table->type, table->cols};
    graph_view y = graph_activation(g, g->n_tokens, table->cols);
    for (uint64_t first = 0, step = rows_in_piece(g, form, table->rows); first < table->rows; first += step) {
        graph_view piece = weight_of(g, form, &(weight_part){table, first, MIN(step, table->rows - first)}, 1);
        graph_add(g, CALL("embed", "embed", {piece, g->tokens, y}),
                  "n_tokens=%zu,dim=%zu,vocab=%zu,type=%s,first=%zu,partial=%d", g->n_tokens, table->cols, piece.rows,
                  ref_type_names[form.type], first, step < table->rows);
    }
    return y;
}

/* Q4_0 has an op of its own, unless the user's kernel is for the general one. */
static void multiply_vector(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    ref_type type = w.tensor->weight.type;
    const graph_call *general = CALL(name, "gemv", {w, x, y});
    bool special = type == REF_Q4_0;
    if (special && g->plan->options.replacements && !choose_replaces_op(g->plan, op_find("gemv_q4_0", NULL)))
        special = !choose_is_replacement(g->plan, graph_offer(g, general, "m=%zu,k=%zu,type=q4_0", w.rows, w.cols));
    if (special)
        graph_add(g, CALL(name, "gemv_q4_0", {w, x, y}), "m=%zu,k=%zu", w.rows, w.cols);
    else
        graph_add(g, general, "m=%zu,k=%zu,type=%s", w.rows, w.cols, ref_type_names[type]);
}

static void multiply_i8(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    graph_view scales = weight_of(g, (model_weight){REF_F16, 1, .scales = true}, w.tensor->weight.parts, 1);
    if (x.rows == 1)
        graph_add(g, CALL(name, "gemv_i8", {w, scales, x, y}), "m=%zu,k=%zu", w.rows, w.cols);
    else
        graph_add(g, CALL(name, "gemm_i8", {w, scales, x, y}), "m=%zu,k=%zu,n_tokens=%zu", w.rows, w.cols, x.rows);
}

/* A batch for which no GEMM kernel takes the layout that the weights already have goes a token at a time. */
static void multiply(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    ref_type type = w.tensor->weight.type;
    if (type == REF_I8)
        multiply_i8(g, name, w, x, y);
    else if (x.rows == 1 || !graph_try(g, CALL(name, "gemm", {w, x, y}), "m=%zu,k=%zu,type=%s,n_tokens=%zu", w.rows,
                                       w.cols, ref_type_names[type], x.rows))
        for (uint64_t t = 0; t < x.rows; t++)
            multiply_vector(g, name, w, row(x, t), row(y, t));
}

graph_view forward_product(graph *g, const char *name, const model_tensor *w, graph_view x)
{
    model_weight form = form_of(g, w);
    graph_view y = graph_activation(g, x.rows, w->rows);
    for (uint64_t first = 0, step = rows_in_piece(g, form, w->rows); first < w->rows; first += step) {
        graph_view piece = weight_of(g, form, &(weight_part){w, first, MIN(step, w->rows - first)}, 1);
        multiply(g, name, piece, x, columns(y, first, piece.rows));
    }
    return y;
}

/* The same matrix of a later expert. */
static const model_tensor *of_expert(const model_tensor *first, size_t expert)
{
    return (const model_tensor *)((const char *)first + expert * sizeof(model_ffn));
}

/* A piece holds the same rows of neighbouring experts that have one type. */
static size_t gather_experts(const graph *g, weight_part rows, size_t from, uint64_t most, weight_part *parts)
{
    size_t count = 0;
    for (size_t e = from; e < g->plan->file->config.n_experts && count < most; e++) {
        const model_tensor *matrix = of_expert(rows.tensor, e);
        if (count && !same_form(form_of(g, matrix), form_of(g, parts[0].tensor)))
            break;
        parts[count++] = (weight_part){matrix, rows.first, rows.rows};
    }
    return count;
}

/* No op takes experts with a scale for each row, so under REF_I8 they have one for each block. */
static model_weight expert_form(const graph *g, const model_tensor *matrix)
{
    model_weight form = form_of(g, matrix);
    form.type = form.type == REF_I8 ? REF_Q8_0 : form.type;
    return form;
}

graph_view forward_expert_product(graph *g, const char *name, const model_tensor *first, graph_view ids, graph_view x)
{
    size_t n_experts = g->plan->file->config.n_experts;
    graph_view y = graph_activation(g, ids.rows * ids.cols, first->rows);
    g_autofree weight_part *parts = g_new(weight_part, n_experts);
    uint64_t step = rows_in_piece(g, expert_form(g, first), first->rows);
    for (uint64_t top = 0; top < first->rows; top += step)
        for (size_t expert = 0, count = 0; expert < n_experts; expert += count) {
            model_weight form = expert_form(g, of_expert(first, expert));
            uint64_t m = MIN(step, first->rows - top), room = g->plan->piece_bytes / ref_bytes(form.type, form.cols);
            count = gather_experts(g, (weight_part){first, top, m}, expert, MAX(room / m, 1), parts);
            graph_add(g, CALL(name, "moe_gemv", {weight_of(g, form, parts, count), ids, x, columns(y, top, m)}),
                      "m=%zu,k=%zu,n_experts=%zu,n_used=%zu,n_tokens=%zu,type=%s,x_each=%d,first=%zu,partial=%d", m,
                      form.cols, count, ids.cols, ids.rows, ref_type_names[form.type], x.rows > ids.rows, expert,
                      count < n_experts);
        }
    return y;
}
