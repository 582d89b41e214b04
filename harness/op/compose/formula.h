/* Rewrites a part's expressions as formulas over the composed op's variables. Results are interned. */
#pragma once

#include "op/compose/step.h"

const char *formula_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* `text`, which is over the variables of the step's part, or `absent` if it is NULL. */
const char *formula_of(const compose_step *step, const char *text, const char *absent);

/* Within parentheses, unless it is a name or a number. */
const char *formula_term(const char *formula);

/* Two conditions as one. NULL is true. */
const char *formula_both(const char *a, const char *b);

/* The same for either of them. A condition and its formula_not() make NULL. */
const char *formula_either(const char *a, const char *b);
const char *formula_not(const char *condition);

bool formula_is_name(const char *text);
bool formula_is_constant(const char *formula, int64_t *value);
bool formula_mentions(const char *formula, const char *name);
bool formula_check(const op_def *op, const char *formula, GError **error);

/* -1 if it cannot be evaluated. */
int64_t formula_value(const char *formula, const op_shape *shape);
