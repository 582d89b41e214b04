/* A Python function, as a subject. */
#pragma once

#include "interpreter.h"
#include "parameters.h"

typedef struct {
    op_contract contract;
    function_parameters parameters;
    const char *name, *hash;
    const char *spec; /* FILE.py:NAME, or NULL if no file has it under a name */
    interpreter *python;
} python_function;

/* `number` is the function's turn among those of its run. */
test_subject subject_of_function(const python_function *f, document_device host, unsigned number);
