/* Shapes: their variables, their text, and the sizes that follow from them. */
#pragma once

#include "base/expr.h"
#include "op/types.h"

/* Keeps every product of two sizes within 64 bits. */
#define OP_LARGEST_SIZE (INT32_MAX * 2LL)

/* A variable's index, the offsets, strides and types of operands included, or -1 and an error that suggests the nearest
 * name. */
int op_find_variable(const op_def *op, const char *name, GError **error);

/* NULL for an index that the op does not use. */
const char *op_variable_name(const op_def *op, int variable);

/* A bit for each variable that the op has, but for op_type_variables(). */
uint64_t op_all_variables(const op_def *op);

/* Whether a variable has a plain form. */
bool op_is_optional(const op_def *op, int variable);

/* Offsets and strides are sizes. */
op_variable_kind op_kind_of(const op_def *op, int variable);

/* Start from (op_shape){op}, set variables, then call op_shape_finish(). */
void op_shape_set(op_shape *shape, int variable, int64_t value);
void op_shape_set_real(op_shape *shape, int variable, double value);

/* Sets the variables of "m=5,k=64,type=q8_0,eps=1e-5". A colon separates as a comma does. */
bool op_shape_read(op_shape *shape, const char *text, GError **error);

/* Gives the other variables their plain form, and forgets that a variable was given if it equals that. Fails with
 * ERROR_INPUT if one is missing or out of range, or the op's `where` does not hold. May be called again after a
 * change. */
bool op_shape_finish(op_shape *shape, GError **error);

/* Only gives the plain forms. It fails if a variable is missing, and checks nothing else. */
bool op_shape_settle(op_shape *shape, GError **error);

/* Whether one of an op's own conditions holds, in which a real variable is a number. */
bool op_shape_meets(const op_shape *shape, const char *condition);

/* Fails with ERROR_INPUT if the variable is out of its range. */
bool op_shape_check_variable(const op_shape *shape, int index, GError **error);

/* Reads and finishes a shape given as a format: op_shape_make(&s, op, error, "m=%zu,k=%zu", m, k). */
bool op_shape_make(op_shape *shape, const op_def *op, GError **error, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* The given variables in the op's order, between `separator`s. */
char *op_shape_text(const op_shape *shape, char separator);

/* The names that an expression over a shape may use: variables, type names, and a type variable's NAME_block and
 * NAME_bytes. A real variable is its f32's bits, as manifests expect. */
expr_scope op_shape_scope(const op_shape *shape);

/* The same with floats, where a real variable is its number. */
expr_scope op_shape_real_scope(const op_shape *shape);

/* The variable that a name of that scope depends on, or -1. */
int op_variable_behind(const op_def *op, const char *name);

/* The rest take a finished shape. */
op_extent op_shape_extent(const op_shape *shape, int operand);

/* Whether the op uses what the operand holds beforehand. */
bool op_shape_reads(const op_shape *shape, int operand);

/* From the start of an operand's binding to the end of its last row. */
uint64_t op_extent_end(const op_extent *extent);

double op_shape_flops(const op_shape *shape);
double op_shape_bytes(const op_shape *shape); /* the least that must move through memory */
uint64_t op_shape_length(const op_shape *shape);
