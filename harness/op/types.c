#include "op/types.h"

#include <string.h>

#include "base/text.h"

static bool is_float(const char *type)
{
    return !type || g_str_equal(type, "f32") || g_str_equal(type, "f16") || g_str_equal(type, "bf16");
}

/* A probe is about f32 itself. An operand of an op that is still being loaded has no size, and no type yet. */
bool op_has_type_variable(const op_def *op, int operand)
{
    const op_operand *o = &op->operands[operand];
    return o->cols && !o->packed && !op->describe && is_float(o->type);
}

uint64_t op_type_variables(const op_def *op)
{
    uint64_t variables = 0;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        variables |= (uint64_t)op_has_type_variable(op, o) << OP_TYPE_OF(o);
    return variables;
}

uint32_t op_types_of(const op_def *op, int variable)
{
    return variable < OP_MAX_VARIABLES ? op->variables[variable].types : OP_FLOAT_TYPES;
}

uint32_t op_types_on_request(const op_def *op, int variable)
{
    return variable < OP_MAX_VARIABLES ? op->variables[variable].on_request : 0;
}

uint32_t op_types_named_in(const char *expression)
{
    uint32_t types = 0;
    for (const char *at = expression; *at;) {
        size_t length = MAX(strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"), 1);
        g_autofree char *word = g_strndup(at, length);
        int type = text_choose("type", word, ref_type_names, NULL);
        types |= type < 0 ? 0 : 1U << type;
        at += length;
    }
    return types;
}

ref_rounding op_rounding_to(ref_type type)
{
    return type == REF_F16 ? REF_ROUND_F16 : type == REF_BF16 ? REF_ROUND_BF16 : REF_ROUND_NONE;
}

ref_rounding op_given_rounding(const op_shape *shape, int operand)
{
    int variable = OP_TYPE_OF(operand);
    return shape->given >> variable & 1 ? op_rounding_to((ref_type)shape->value[variable]) : REF_ROUND_NONE;
}

bool op_has_narrow_output(const op_shape *shape)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (shape->op->operands[o].role != OP_IN && op_given_rounding(shape, o))
            return true;
    return false;
}
