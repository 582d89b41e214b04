#include "model/products.h"

#include "base/memory.h"
#include "model/choose.h"

/* Pieces of so many rows start their part of an output where any device can bind it. */
enum { PIECE_ROWS = 64 };

model_weight products_weight(const graph *g, const model_tensor *matrix)
{
    ref_type quantize = g->plan->options.quantize;
    model_weight w = weight_of(matrix, quantize ? quantize : matrix->type);
    w.cols = round_up(w.cols, g->plan->padding);
    return w;
}

static uint64_t rows_that_fit(const graph *g, model_weight w)
{
    return g->plan->piece_bytes / ref_bytes(w.type, w.cols);
}

/* The piece of a whole matrix that starts at row `first`. */
static model_weight piece_at(const graph *g, model_weight w, uint64_t first)
{
    uint64_t room = rows_that_fit(g, w);
    if (room < w.rows)
        room = room >= PIECE_ROWS ? room / PIECE_ROWS * PIECE_ROWS : MAX(room, 1);
    w.first = first;
    w.rows = MIN(room, w.rows - first);
    return w;
}

/* The columns of a dense product that a piece gives. */
static graph_view columns_for(model_weight piece, graph_view y)
{
    return graph_columns(y, piece.first, piece.rows);
}

/* Copies an input whose rows lack the padding that the weights have. */
static graph_view padded(graph *g, graph_view x)
{
    if (x.cols % g->plan->padding == 0 || x.tensor->pitch)
        return x;
    return graph_copy(g, "pad", x, graph_padded_activation(g, x.rows, x.cols));
}

graph_view products_embed(graph *g)
{
    const model_tensor *table = &g->plan->file->embedding;
    graph_view y = graph_activation(g, g->n_tokens, table->cols);
    for (uint64_t first = 0; first < table->rows;) {
        graph_view piece = graph_weight(g, piece_at(g, weight_of(table, table->type), first));
        graph_add(g, CALL("embed", "embed", piece, g->tokens, y),
                  "n_tokens=%zu,dim=%zu,vocab=%zu,type=%s,first=%zu,partial=%d", g->n_tokens, table->cols, piece.rows,
                  ref_type_names[table->type], first, piece.rows < table->rows);
        first += piece.rows;
    }
    return y;
}

/* Q4_0 has an op of its own, unless the user's kernel is for the general one, or only that takes the weights' layout.
 */
static void multiply_vector(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    ref_type type = w.tensor->weight.type;
    const graph_call *general = CALL(name, "gemv", w, x, y);
    bool special = type == REF_Q4_0;
    if (special && g->plan->options.replacements->len && !choose_replaces_op(g->plan, op_find("gemv_q4_0", NULL)))
        special = !choose_is_replacement(g->plan, graph_offer(g, general, "m=%zu,k=%zu,type=q4_0", w.rows, w.cols));
    if (!special || !graph_try(g, CALL(name, "gemv_q4_0", w, x, y), "m=%zu,k=%zu", w.rows, w.cols))
        graph_add(g, general, "m=%zu,k=%zu,type=%s", w.rows, w.cols, ref_type_names[type]);
}

static void multiply_i8(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    model_weight of_rows = w.tensor->weight;
    of_rows.scales = true;
    of_rows.type = REF_F16;
    of_rows.cols = 1;
    graph_view scales = graph_weight(g, of_rows);
    if (x.rows == 1)
        graph_add(g, CALL(name, "gemv_i8", w, scales, x, y), "m=%zu,k=%zu", w.rows, w.cols);
    else
        graph_add(g, CALL(name, "gemm_i8", w, scales, x, y), "m=%zu,k=%zu,n_tokens=%zu", w.rows, w.cols, x.rows);
}

/* A batch for which no GEMM kernel takes the layout that the weights already have goes a token at a time. */
static void multiply(graph *g, const char *name, graph_view w, graph_view x, graph_view y)
{
    const char *type = ref_type_names[w.tensor->weight.type];
    if (x.rows > 1 &&
        graph_try(g, CALL(name, "gemm", w, x, y), "m=%zu,k=%zu,type=%s,n_tokens=%zu", w.rows, w.cols, type, x.rows))
        return;
    for (uint64_t t = 0; t < x.rows; t++)
        multiply_vector(g, name, w, graph_row(x, t), graph_row(y, t));
}

graph_view products_multiply(graph *g, const char *name, const model_tensor *matrix, graph_view x)
{
    x = padded(g, x);
    graph_view y = graph_activation(g, x.rows, matrix->rows);
    for (uint64_t first = 0; first < matrix->rows;) {
        model_weight piece = piece_at(g, products_weight(g, matrix), first);
        if (piece.type == REF_I8)
            multiply_i8(g, name, graph_weight(g, piece), x, columns_for(piece, y));
        else
            multiply(g, name, graph_weight(g, piece), x, columns_for(piece, y));
        first += piece.rows;
    }
    return y;
}

/* No op takes experts with a scale for each row, so under REF_I8 they have one for each block. */
static model_weight expert_weight(const graph *g, const model_tensor *first, size_t expert)
{
    model_weight w = products_weight(g, &first[expert]);
    if (w.type == REF_I8)
        w.type = REF_Q8_0;
    return w;
}

/* The rows that `band` has of the first expert, for as many experts from `expert` on as have one type and fit. */
static model_weight stack_experts(const graph *g, model_weight band, size_t expert, size_t n_experts)
{
    model_weight w = expert_weight(g, band.tensor, expert);
    w.first = band.first;
    w.rows = band.rows;
    size_t most = MIN(n_experts - expert, rows_that_fit(g, w) / w.rows);
    while (w.n_stacked < most && expert_weight(g, w.tensor, w.n_stacked).type == w.type)
        w.n_stacked++;
    return w;
}

graph_view products_by_choice(graph *g, const char *name, const model_tensor *first, size_t n_experts, graph_view ids,
                              graph_view x)
{
    x = padded(g, x);
    graph_view y = graph_activation(g, ids.rows * ids.cols, first->rows);
    for (uint64_t top = 0; top < first->rows;) {
        model_weight band = piece_at(g, expert_weight(g, first, 0), top);
        for (size_t expert = 0; expert < n_experts;) {
            model_weight w = stack_experts(g, band, expert, n_experts);
            graph_add(g, CALL(name, "moe_gemv", graph_weight(g, w), ids, x, columns_for(w, y)),
                      "m=%zu,k=%zu,n_experts=%zu,n_used=%zu,n_tokens=%zu,type=%s,x_each=%d,first=%zu,partial=%d",
                      w.rows, w.cols, w.n_stacked, ids.cols, ids.rows, ref_type_names[w.type], x.rows > ids.rows,
                      expert, w.n_stacked < n_experts);
            expert += w.n_stacked;
        }
        top += band.rows;
    }
    return y;
}
