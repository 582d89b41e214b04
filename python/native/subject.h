/* A Python function, as a subject. */
#pragma once

#include "functions.h"

/* `number` is the function's turn among those of its run. */
test_subject subject_of_function(const python_function *f, document_device host, unsigned number);
