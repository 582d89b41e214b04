#include "op/edge.h"

#include <glib.h>

const char *const op_edge_names[] = {
    "", "ties", "empty_rows", "nan", "minus_infinity", "hidden_values", "underflow", "overread", NULL,
};

char *op_edges_text(uint32_t edges)
{
    GString *text = g_string_new(NULL);
    for (op_edge edge = OP_EDGE_NONE + 1; edge < OP_EDGE_COUNT; edge++)
        if (op_edges_have(edges, edge))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", op_edge_names[edge]);
    return g_string_free(text, text->len == 0);
}
