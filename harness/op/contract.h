/* What a kernel, or a library user's callback, says of itself: all that is needed to judge it fairly. */
#pragma once

#include "op/op.h"

/* A rearrangement of a weight operand, made once at load. The operand keeps its size. */
typedef enum {
    OP_LAYOUT_PLAIN,
    OP_LAYOUT_PLANES, /* of a block format: a row's blocks without their scales, then all its scales */
    /* The whole 16-byte vectors of all the operand's blocks, then the rest of each, which is at the end of the block
     * that has the scales. It takes no offset or stride. */
    OP_LAYOUT_SPLIT,
    OP_LAYOUT_COUNT,
} op_layout;

/* All zeros, with `op` set, is a deterministic f32 kernel that takes every plain shape. */
struct op_contract {
    const op_def *op;
    uint64_t named;         /* a bit for each variable that it names; other optional ones stay plain */
    uint32_t named_types;   /* a bit for each ref_type that it names, which counts as a request (op_variable) */
    uint32_t handled_types; /* and for each in `handles`, a request that leaves its random cases as they were */
    uint32_t types[OP_MAX_OPERANDS]; /* a bit for each ref_type that the key `types` lists, or 0 */
    char *where;                     /* expression: the shapes that it accepts */
    bool where_has_reals;            /* so that a real variable is its number there, and not its bits */
    ref_rounding operand_rounding[OP_MAX_OPERANDS], site_rounding[OP_MAX_SITES];
    op_layout layout[OP_MAX_OPERANDS];
    uint32_t unbound, zeroed;          /* a bit for each operand */
    uint8_t in_place[OP_MAX_OPERANDS]; /* for an output: 1 + the input whose buffer it overwrites, or 0 */
    uint32_t waived;                   /* a bit for each op_edge */
    bool nondeterministic;
};

/* The keys that op_contract_set() takes, NULL-ended:
 *   where = k % 256 == 0       rounds = x:f16, sum:truncated       layout = w:planes
 *   zeroed = y                 deterministic = false               handles = accumulate, x_stride
 *   waives = ties, empty_rows  types = x:f16, y:f16|bf16
 * `handles` names variables that appear in no expression, and types that are given on request. */
extern const char *const op_contract_keys[];

bool op_contract_set(op_contract *contract, const char *key, const char *value, GError **error);

/* Declares that `output` lies in the buffer of `input`, which no other output may. */
bool op_contract_share(op_contract *contract, int input, int output, GError **error);

/* Whether an output lies over an input of its own size and type. Then the two have one offset and one stride. Any
 * other pair has its own, each counted from the start of the buffer. */
bool op_contract_is_exactly_in_place(const op_contract *contract, int output);

/* Where the last row in an operand's buffer ends: its own, or that of one that shares the buffer. */
uint64_t op_contract_buffer_end(const op_contract *contract, const op_extent *extents, int operand);

void op_contract_copy(op_contract *to, const op_contract *from);
void op_contract_clear(op_contract *contract);

/* A bit for each variable that its shapes may set: the required ones, and those that it names. */
uint64_t op_contract_variables(const op_contract *contract);

/* A bit for each ref_type that it takes for an OP_TYPE variable, as far as `where` has no say. */
uint32_t op_contract_types(const op_contract *contract, int variable);

/* Those of them from which its random cases draw. */
uint32_t op_contract_drawn_types(const op_contract *contract, int variable);

/* Fails with ERROR_UNSUPPORTED and the reason unless the shape is one that it takes; with ERROR_INPUT if `where`
 * cannot be evaluated. */
bool op_contract_accepts(const op_contract *contract, const op_shape *shape, GError **error);

/* The coarsest rounding that it declares for its inputs, or for all else. NULL declares none. */
ref_rounding op_contract_coarsest(const op_contract *contract, bool of_inputs);

/* "x:f16, sum:truncated", or NULL if it declares none. */
char *op_contract_roundings(const op_contract *contract);

/* The layout, or OP_LAYOUT_PLAIN if it leaves that type as it is. */
op_layout op_layout_for(op_layout layout, ref_type type);

/* The bytes of each row that a layout moves to the end of the operand, behind all rows. */
uint64_t op_layout_trailing_bytes(op_layout layout, const op_extent *extent);

/* Rearranges `rows` dense rows in place, and back. */
void op_layout_apply(op_layout layout, const op_extent *extent, uint8_t *rows);
void op_layout_undo(op_layout layout, const op_extent *extent, uint8_t *rows);

/* From dense rows to their places in an operand's binding, in a layout. */
void op_rows_scatter(op_layout layout, const op_extent *extent, const uint8_t *rows, uint8_t *binding);

/* From a binding to dense rows, which may be the same memory. The layout stays. */
void op_rows_gather(const op_extent *extent, const uint8_t *binding, uint8_t *rows);
