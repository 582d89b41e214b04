/* Finds NaN and infinity in a model's logits, in the outputs of its nodes, and in its weights. */
#pragma once

#include "base/codec.h"
#include "model/types.h"

/* Fast enough for the logits of every token. */
bool finite_floats(const float *values, size_t count);

/* A value that is not finite. */
typedef struct {
    const char *name; /* of the operand or the tensor */
    int operand;      /* if it is one */
    uint64_t row, col;
    double value;
    bool in_block; /* so that the block's scale is what is not finite */
} finite_flaw;

/* These are true if there is one, and give the first. The second looks at the rows as the file has them. */
bool finite_find_in_outputs(const model_step *step, finite_flaw *flaw);
bool finite_find_in_weight(const model_weight *w, finite_flaw *flaw);

/* Of a weight: "the weight output.weight holds NaN at row 3, column 5". */
char *finite_weight_text(const finite_flaw *flaw);
json_t *finite_weight_json(const finite_flaw *flaw);

/* "NaN", "infinity" or "minus infinity". */
const char *finite_value_name(double value);
