/* An edge is a kind of input on which sound engines differ. An op says what it demands at each of its edges, and a
 * kernel may waive that demand, and no other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    OP_EDGE_NONE,
    OP_EDGE_TIES,
    OP_EDGE_EMPTY_ROWS,
    OP_EDGE_NAN,
    OP_EDGE_MINUS_INFINITY,
    OP_EDGE_HIDDEN_VALUES,
    OP_EDGE_UNDERFLOW,
    OP_EDGE_OVERREAD, /* of every op. The sanitizer finds it */
    OP_EDGE_COUNT,
} op_edge;

/* By op_edge, and NULL-ended. The first is empty. */
extern const char *const op_edge_names[];

typedef struct {
    const char *text; /* what the op demands; NULL if it has no such edge */
    /* Such a demand holds in every case, and the reference drops it if op_call.waived says so. Any other is tried by a
     * recipe of its own, and a kernel that misses it gets a warning, unless the check is strict. */
    bool always_fails;
} op_demand;

static inline bool op_edges_have(uint32_t edges, op_edge edge)
{
    return edges >> edge & 1;
}

/* "ties, nan" for a bit for each of those, or NULL for no bit. */
char *op_edges_text(uint32_t edges);
