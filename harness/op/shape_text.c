/* Shapes from text, and back. */
#include <float.h>
#include <string.h>

#include "base/text.h"
#include "op/shape.h"

/* What a variable's values are called, or NULL if they are numbers. */
static const char *const *value_names(const op_def *op, int variable)
{
    if (op_kind_of(op, variable) == OP_TYPE)
        return ref_type_names;
    return variable < OP_MAX_VARIABLES ? op->variables[variable].names : NULL;
}

static bool read_value(op_shape *shape, int variable, const char *name, const char *text, GError **error)
{
    op_variable_kind kind = op_kind_of(shape->op, variable);
    int64_t value = 0;
    if (kind == OP_REAL) {
        double real = 0;
        if (!text_real(name, text, &real, error))
            return false;
        op_shape_set_real(shape, variable, real);
        return true;
    }
    if (value_names(shape->op, variable)) {
        value = text_choose(name, text, value_names(shape->op, variable), error);
        if (value < 0)
            return false;
    } else if (!text_integer(name, text, 0, OP_LARGEST_SIZE, &value, error)) {
        return false;
    }
    op_shape_set(shape, variable, value);
    return true;
}

bool op_shape_read(op_shape *shape, const char *text, GError **error)
{
    g_auto(GStrv) settings = g_strsplit_set(text, ",:", -1);
    for (char **setting = settings; *setting; setting++) {
        char *name = g_strstrip(*setting), *equals = strchr(name, '=');
        if (!*name)
            continue;
        if (!equals)
            return fail(error, ERROR_INPUT, "'%s' in a shape is not NAME=VALUE", name);
        *equals = '\0';
        int variable = op_find_variable(shape->op, g_strchomp(name), error);
        if (variable < 0 || !read_value(shape, variable, name, g_strchug(equals + 1), error))
            return false;
    }
    return true;
}

bool op_shape_make(op_shape *shape, const op_def *op, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    *shape = (op_shape){.op = op};
    return op_shape_read(shape, text, error) && op_shape_finish(shape, error);
}

/* The fewest digits that give the same f32 again. */
static void append_real(GString *text, double real)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE], format[8];
    for (int precision = FLT_DIG; precision <= FLT_DECIMAL_DIG; precision++) {
        g_snprintf(format, sizeof format, "%%.%dg", precision);
        if ((float)g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, format, real), NULL) == real)
            break;
    }
    for (const char *c = digits; *c; c++)
        if (*c != '+')
            g_string_append_c(text, *c);
}

char *op_shape_text(const op_shape *shape, char separator)
{
    GString *text = g_string_new(NULL);
    for (int v = 0; v < OP_ALL_VARIABLES; v++) {
        if (!(shape->given >> v & 1))
            continue;
        if (text->len)
            g_string_append_c(text, separator);
        g_string_append_printf(text, "%s=", op_variable_name(shape->op, v));
        if (op_kind_of(shape->op, v) == OP_REAL)
            append_real(text, op_real(shape, v));
        else if (value_names(shape->op, v))
            g_string_append(text, value_names(shape->op, v)[shape->value[v]]);
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, shape->value[v]);
    }
    return g_string_free(text, false);
}
