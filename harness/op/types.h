/* The types of floating operands: the variables OPERAND_type, and what a narrow type means for a bound. */
#pragma once

#include "op/op.h"

/* Whether the operand has the variable OP_TYPE_OF(operand). */
bool op_has_type_variable(const op_def *op, int operand);

/* A bit for each OP_TYPE_OF() that the op has. */
uint64_t op_type_variables(const op_def *op);

/* A bit for each ref_type that an OP_TYPE variable may be, and for each that a kernel gets only on request. */
uint32_t op_types_of(const op_def *op, int variable);
uint32_t op_types_on_request(const op_def *op, int variable);

/* A bit for each ref_type whose name stands in an expression. */
uint32_t op_types_named_in(const char *expression);

static inline uint64_t op_given_types(const op_shape *shape)
{
    return shape->given >> OP_TYPE_OF(0) << OP_TYPE_OF(0);
}

/* REF_ROUND_NONE for a type that is neither f16 nor bf16. */
ref_rounding op_rounding_to(ref_type type);

/* The same for an operand, if it is OPERAND_type that makes it narrow. */
ref_rounding op_given_rounding(const op_shape *shape, int operand);

/* Whether OPERAND_type makes some output narrow. */
bool op_has_narrow_output(const op_shape *shape);

static const double OP_LARGEST_F16 = 65504, OP_LEAST_NORMAL_F16 = 0x1p-14;
