/* The oracle as a subject, rounded to its outputs' types. */
#pragma once

#include "judge/subject.h"

/* It takes every shape of the op. */
test_subject subject_of_oracle(const op_def *op);
