#include "op/op.h"

#include "base/text.h"

size_t op_count_variables(const op_def *op)
{
    size_t count = 0;
    while (count < OP_MAX_VARIABLES && op->variables[count].name)
        count++;
    return count;
}

size_t op_count_operands(const op_def *op)
{
    size_t count = 0;
    while (count < OP_MAX_OPERANDS && op->operands[count].name)
        count++;
    return count;
}

size_t op_count_recipes(const op_def *op)
{
    size_t count = 0;
    while (count < OP_MAX_RECIPES && op->recipes[count].name && !op->recipes[count].edge &&
           !op_recipe_needs_naming(&op->recipes[count]))
        count++;
    return count;
}

op_demand op_demand_at(const op_def *op, op_edge edge)
{
    if (edge == OP_EDGE_OVERREAD)
        return (op_demand){.text = "nothing is read past an operand's end, rounded up to 16 bytes"};
    return op->edges[edge];
}

int op_find_operand(const op_def *op, const char *name, GError **error)
{
    const char *names[OP_MAX_OPERANDS + 1] = {0};
    for (size_t i = 0; i < OP_MAX_OPERANDS; i++)
        names[i] = op->operands[i].name;
    return text_choose("operand", name, names, error);
}

int op_find_recipe(const op_def *op, const char *name, GError **error)
{
    const char *names[OP_MAX_RECIPES + 1] = {0};
    for (size_t i = 0; i < OP_MAX_RECIPES; i++)
        names[i] = op->recipes[i].name;
    return text_choose("recipe", name, names, error);
}

double op_real(const op_shape *shape, int variable)
{
    uint32_t bits = (uint32_t)shape->value[variable];
    return ref_load(REF_F32, &bits, 0);
}

double op_unit_step(const op_shape *shape G_GNUC_UNUSED)
{
    return 1;
}
