/* The inside of a composed op. */
#pragma once

#include "base/ini.h"
#include "op/compose/compose.h"
#include "op/compose/formula.h"

enum { MAX_STEPS = 24, MAX_VALUES = 64, MAX_EDITS = 4 };

/* An input, what an output held beforehand, or a step's result. */
typedef struct {
    const char *name;
    int line;
    int operand;                    /* NONE for an intermediate */
    int step;                       /* that gives it, or NONE */
    int site;                       /* at which a kernel declares an intermediate's rounding, or NONE */
    const char *rows, *cols, *type; /* formulas, or NULL while they are unknown. No type means f32 */
} compose_value;

/* What one of the composed op's recipes means for a step. */
typedef struct {
    const op_recipe *recipe;     /* the part's, or NULL */
    int target[OP_MAX_OPERANDS]; /* by the part's operand: the operand whose values that recipe shapes, or NONE */
    bool intact;                 /* the step gets exactly the values of that recipe */
    bool noise;                  /* its sums are fit for the noise gate */
} compose_step_recipe;

typedef void compose_edit(op_data *data, int operand, rng *r);

typedef struct {
    bool inherited;
    compose_step_recipe steps[MAX_STEPS];
    struct {
        compose_edit *apply;
        int operand;
    } edits[MAX_EDITS];
} compose_recipe;

/* How the inputs are drawn so that a step can fill launches with few live terms. */
typedef struct {
    bool possible;
    compose_step_recipe drawn;
    op_draw draw[OP_MAX_OPERANDS];
} compose_sweep_plan;

struct op_composition {
    op_def op;
    const char *path, *text;
    bool builtin;
    const op_composition *user; /* while it loads: the file that uses it */
    int line;                   /* of [op] */
    bool lists_variables;
    uint32_t inherited_variables; /* a bit for each that the file does not declare */
    compose_value values[MAX_VALUES];
    compose_step steps[MAX_STEPS]; /* each after those whose results it takes */
    int n_values, n_steps;
    compose_recipe recipes[OP_MAX_RECIPES];
    compose_sweep_plan sweeps[MAX_STEPS];
};

/* Puts the file's path and a line before *error, and returns false. */
bool compose_blame(const op_composition *c, int line, GError **error);
#define fail_in(c, line, error, ...)                                                                                   \
    (error_set(error, ERROR_INPUT, __VA_ARGS__), compose_blame(c, line, error), error_false())

/* The stages of loading, in order. A section that the file lacks is NULL. */
bool compose_read_variables(op_composition *c, const ini_section *section, GError **error);
bool compose_read_operands(op_composition *c, const ini_section *section, GError **error);
bool compose_read_steps(op_composition *c, const ini_section *section, GError **error);
bool compose_sort_steps(op_composition *c, GError **error);  /* a part of reading them */
bool compose_bind(op_composition *c, GError **error);        /* the parts' variables, and the values' sizes */
bool compose_derive(op_composition *c, GError **error);      /* the rest of the op_def, but for recipes and shapes */
bool compose_probe(const op_composition *c, GError **error); /* whether the steps fit together */
void compose_inherit_recipes(op_composition *c);
bool compose_read_recipes(op_composition *c, const ini_section *section, GError **error);
/* Those that try an edge, or run only by name. */
void compose_inherit_special_recipes(op_composition *c, bool only_edges);
void compose_plan_sweeps(op_composition *c);
void compose_inherit_shapes(op_composition *c);

/* The op that a step names: a built-in one, or another file's. */
const op_def *compose_find_part(const op_composition *c, const char *name, GError **error);

/* The file's text, with the names that `rename` gives to the files that it uses. */
char *compose_renamed_text(const op_composition *c, const char *(*rename)(const op_def *part, void *context),
                           void *context);

/* Fails unless `name` is fit to name a new `what`. */
bool compose_check_name(const op_composition *c, const char *what, const char *name, GError **error);

/* An index, or NONE. */
int compose_find_value(const op_composition *c, const char *name);
int compose_find_variable(const op_def *op, const char *name);

int compose_count_uses(const op_composition *c, int value);

static inline bool compose_is_consumed(const op_composition *c, int value)
{
    return compose_count_uses(c, value) > 0;
}

/* The part's first input, and its first output. */
int compose_first_input(const op_def *part);
int compose_first_output(const op_def *part);

/* The formula for whether a step runs, or NULL if it always does. */
static inline const char *compose_guard(const compose_step *step)
{
    return formula_both(step->when, step->condition);
}

/* A step in one shape of the composed op. It fails if the step does not fit its arguments. */
bool compose_step_is_there(const compose_step *step, const op_shape *whole);
bool compose_step_runs(const compose_step *step, const op_shape *whole);
bool compose_step_shape(const op_composition *c, const compose_step *step, const op_shape *whole, op_shape *shape,
                        GError **error);
bool compose_check_shape(const op_composition *c, const op_shape *whole, GError **error);

/* The rows, columns and type of a value. */
op_extent compose_value_extent(const compose_value *value, const op_shape *whole);

/* Calls a function on a step's operands, which are those that `target` names, by the part's operand, or stand-ins. */
void compose_as_step(op_data *data, const compose_step *step, const int *target, void (*function)(op_data *, void *),
                     void *context);

/* For the op_def and its recipes. */
bool compose_sweep_suits(const op_contract *contract, const op_shape *shape);
void compose_sweep(op_sweep *sweep);
void compose_finish_recipe(op_data *data, rng *r);
void compose_finish_op(op_data *data, rng *r);
compose_edit compose_thin, compose_lattice;
