#include "op/compose/formula.h"

#include <string.h>

#include "base/text.h"
#include "op/shape.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."

const char *formula_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return g_intern_string(text);
}

static bool is_word(const char *text)
{
    return *text && !text[strspn(text, WORD_CHARACTERS)];
}

bool formula_is_name(const char *text)
{
    return is_word(text) && g_ascii_isalpha(*text) && !strchr(text, '.');
}

const char *formula_term(const char *formula)
{
    return formula_format(is_word(formula) ? "%s" : "(%s)", formula);
}

const char *formula_both(const char *a, const char *b)
{
    if (!a || !b)
        return a ? a : b;
    return formula_format("%s && %s", formula_term(a), formula_term(b));
}

const char *formula_not(const char *condition)
{
    return formula_format("!%s", formula_term(condition));
}

const char *formula_either(const char *a, const char *b)
{
    if (!a || !b || a == formula_not(b) || b == formula_not(a))
        return NULL;
    if (a == b || g_str_equal(b, "0"))
        return a;
    return g_str_equal(a, "0") ? b : formula_format("%s || %s", formula_term(a), formula_term(b));
}

bool formula_is_constant(const char *formula, int64_t *value)
{
    static const op_def nothing = {.name = "", .doc = ""};
    return expr_eval(formula, op_shape_scope(&(op_shape){.op = &nothing}), value, NULL);
}

bool formula_mentions(const char *formula, const char *name)
{
    for (const char *at = formula; at && *at;) {
        size_t length = strspn(at, WORD_CHARACTERS);
        if (length == strlen(name) && g_str_has_prefix(at, name))
            return true;
        at += MAX(length, 1);
    }
    return false;
}

bool formula_check(const op_def *op, const char *formula, GError **error)
{
    return expr_check(formula, op_shape_scope(&(op_shape){.op = op}), error);
}

int64_t formula_value(const char *formula, const op_shape *shape)
{
    int64_t value = 0;
    return expr_eval(formula, op_shape_scope(shape), &value, NULL) ? value : -1;
}

/* Takes out what a constant has settled, so that sizes read well and equal ones are mostly spelled alike. */
static const char *simplified(const char *formula)
{
    int64_t value = 0;
    if (!is_word(formula) && formula_is_constant(formula, &value))
        return formula_format("%" G_GINT64_FORMAT, value);
    g_auto(GStrv) test = expr_split(formula, "?"), branches = expr_split(test[0] && test[1] ? test[1] : "", ":");
    if (g_strv_length(test) == 2 && g_strv_length(branches) == 2 && formula_is_constant(test[0], &value))
        return simplified(branches[!value]);
    return g_str_has_prefix(formula, "1 * ") ? simplified(formula + strlen("1 * ")) : g_intern_string(formula);
}

static const char *variable_formula(const compose_step *step, int v)
{
    if (step->variable[v])
        return step->variable[v];
    const op_variable *variable = &step->part->variables[v];
    return variable->kind == OP_REAL ? variable->plain : formula_of(step, variable->plain, NULL);
}

/* NULL for a word that stays as it is. */
static const char *replacement(const compose_step *step, const char *word)
{
    int v = op_variable_behind(step->part, word);
    if (v < 0 || v >= OP_MAX_VARIABLES)
        return NULL;
    bool is_variable = op_find_variable(step->part, word, NULL) == v;
    const char *formula = variable_formula(step, v), *suffix = is_variable ? "" : strrchr(word, '_');
    int64_t type = 0;
    if (!formula || !*suffix)
        return formula;
    if (!formula_is_constant(formula, &type))
        return formula_format("%s%s", formula, suffix);
    const ref_format *format = &ref_formats[type];
    return formula_format("%zu", g_str_equal(suffix, "_block") ? format->block_values : format->block_bytes);
}

const char *formula_of(const compose_step *step, const char *text, const char *absent)
{
    if (!text)
        return g_intern_string(absent);
    g_autoptr(GString) formula = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t length = MAX(strspn(at, WORD_CHARACTERS), 1);
        g_autofree char *word = g_strndup(at, length);
        const char *other = replacement(step, word);
        g_string_append(formula, !other ? word : is_word(text) ? other : formula_term(other));
        at += length;
    }
    return simplified(formula->str);
}
