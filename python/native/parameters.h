/* A function names the operands and variables that it wants. As in a manifest, that is part of its contract. */
#pragma once

#include <jansson.h>

#include "judge/subject.h"

typedef struct {
    uint32_t operands;                   /* a bit for each that it takes */
    const char *names[OP_ALL_VARIABLES]; /* of those variables that it takes; they are interned */
} function_parameters;

/* `names` is an object that gives true for each parameter with a default value, which need not be one of the op's. */
bool parameters_read(function_parameters *parameters, op_contract *contract, json_t *names, GError **error);

/* Where an operand's binding starts. */
typedef struct {
    uint64_t buffer, offset;
} operand_place;

/* The arguments of one call, as a JSON object. A variable is its number or its type's name. An operand is null if the
 * shape lacks it, and else the fields of assay/_memory.py's `Layout`. Free the text with free(). */
char *parameters_bind(const function_parameters *parameters, const op_contract *contract, const op_shape *shape,
                      const operand_place *places);
