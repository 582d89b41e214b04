/* The sections [variables] and [operands]. */
#include <string.h>

#include "base/text.h"
#include "op/compose/composition.h"
#include "op/shape.h"

enum { LONGEST_NAME = 40 };

bool compose_blame(const op_composition *c, int line, GError **error)
{
    g_prefix_error(error, "%s:%d: ", c->path, line);
    return false;
}

int compose_find_value(const op_composition *c, const char *name)
{
    for (int v = 0; v < c->n_values; v++)
        if (g_str_equal(c->values[v].name, name))
            return v;
    return NONE;
}

int compose_find_variable(const op_def *op, const char *name)
{
    int v = op_find_variable(op, name, NULL);
    return v >= 0 && v < OP_MAX_VARIABLES ? v : NONE;
}

bool compose_check_name(const op_composition *c, const char *what, const char *name, GError **error)
{
    if (!g_ascii_islower(*name) || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")] || strlen(name) > LONGEST_NAME)
        return fail(error, ERROR_INPUT, "'%s' cannot name %s: take up to %d small letters, digits and underscores",
                    name, what, LONGEST_NAME);
    bool taken = c && (compose_find_value(c, name) != NONE || op_variable_behind(&c->op, name) >= 0 ||
                       g_strv_contains(ref_type_names, name) || g_str_equal(name, "params"));
    return !taken || fail(error, ERROR_INPUT, "'%s' cannot name %s: the name is taken", name, what);
}

/* Ends `text` at the first `mark` outside brackets, and returns what follows it, or NULL. */
static const char *cut_off(char *text, const char *mark)
{
    int depth = 0;
    for (char *at = text; *at; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (depth == 0 && g_str_has_prefix(at, mark)) {
            *at = '\0';
            g_strchomp(text);
            return g_intern_string(g_strstrip(at + strlen(mark)));
        }
    }
    return NULL;
}

/* Cuts the first word off. */
static const char *take_word(char **text)
{
    size_t length = strcspn(*text, " \t[");
    const char *word = formula_format("%.*s", (int)length, *text);
    *text += length + strspn(*text + length, " \t");
    return word;
}

static bool read_range(op_variable *v, char *text, GError **error)
{
    const char *step = v->kind == OP_SIZE ? cut_off(text, " step ") : NULL, *high = cut_off(text, "..");
    if (!high)
        return fail(error, ERROR_INPUT, "%s needs a range, as in 1..4096", v->name);
    if (!text_integer("the start of a range", text, 0, INT32_MAX, &v->low, error) ||
        !text_integer("the end of a range", high, v->low, INT32_MAX, &v->high, error) ||
        (step && !text_integer("a step", step, 1, INT32_MAX, &v->step, error)))
        return false;
    return !v->step || v->high / v->step * v->step >= v->low ||
           fail(error, ERROR_INPUT, "the range of %s holds no multiple of its step", v->name);
}

static bool read_reals(op_variable *v, const char *text, GError **error)
{
    g_auto(GStrv) items = ini_list(text);
    if (!items[0] || g_strv_length(items) > G_N_ELEMENTS(v->reals))
        return fail(error, ERROR_INPUT, "%s needs one to %zu values to draw from", v->name, G_N_ELEMENTS(v->reals));
    for (size_t i = 0; items[i]; i++) {
        if (!text_real(v->name, items[i], &v->reals[i], error))
            return false;
        if (i > 0 && v->reals[i] == 0)
            return fail(error, ERROR_INPUT, "0 may only be the first value of %s", v->name);
    }
    return !v->plain || text_real("a default", v->plain, &(double){0}, error);
}

static bool read_types(op_variable *v, const char *text, GError **error)
{
    if (g_str_equal(text, "weights")) {
        v->types = OP_WEIGHT_TYPES | OP_NEWER_WEIGHT_TYPES;
        return true;
    }
    g_auto(GStrv) items = ini_list(text);
    for (char **item = items; *item; item++) {
        int type = text_choose("type", *item, ref_type_names, error);
        if (type < 0)
            return false;
        v->types |= 1U << type;
    }
    return v->types || fail(error, ERROR_INPUT, "%s needs a list of types, as in f32, f16", v->name);
}

static bool read_variable(op_composition *c, const ini_entry *entry, GError **error)
{
    enum { FLAG = OP_REAL + 1 };
    static const char *const kinds[] = {
        [OP_SIZE] = "size", [OP_CHOICE] = "choice", [OP_TYPE] = "type", [OP_REAL] = "real", [FLAG] = "flag", NULL};
    size_t index = op_count_variables(&c->op);
    if (index == OP_MAX_VARIABLES)
        return fail(error, ERROR_INPUT, "an op may have %d variables", OP_MAX_VARIABLES);
    g_autofree char *text = g_strdup(entry->value);
    op_variable v = {.name = g_intern_string(entry->key), .doc = cut_off(text, ":")};
    v.plain = cut_off(text, " default ");
    char *rest = text;
    int kind = text_choose("kind of variable", take_word(&rest), kinds, error);
    if (kind < 0 || !compose_check_name(c, "a variable", v.name, error))
        return false;
    v.kind = kind == FLAG ? OP_CHOICE : kind;
    if (kind == FLAG) {
        v.high = 1;
        v.plain = v.plain ? v.plain : "0";
        if (*rest)
            return fail(error, ERROR_INPUT, "a flag is 0 or 1, and takes no '%s'", rest);
    } else if (!(kind == OP_REAL   ? read_reals(&v, rest, error)
                 : kind == OP_TYPE ? read_types(&v, rest, error)
                                   : read_range(&v, rest, error))) {
        return false;
    }
    if (v.plain && kind != OP_REAL && !formula_check(&c->op, v.plain, error))
        return false;
    c->op.variables[index] = v;
    op_shape plain = {.op = &c->op};
    return !v.plain || kind == OP_REAL || !formula_is_constant(v.plain, &plain.value[index]) ||
           op_shape_check_variable(&plain, (int)index, error);
}

/* Reads [COLS] or [ROWS][COLS]. */
static bool read_size(compose_value *value, char **text, GError **error)
{
    for (int count = 0; **text == '['; count++) {
        char *close = strchr(*text, ']');
        if (!close || count == 2)
            return fail(error, ERROR_INPUT, "a size is written [COLUMNS] or [ROWS][COLUMNS]");
        *close = '\0';
        value->rows = count ? value->cols : g_intern_string("1");
        value->cols = g_intern_string(g_strstrip(*text + 1));
        *text = close + 1 + strspn(close + 1, " \t");
    }
    return true;
}

static bool read_operand(op_composition *c, const ini_entry *entry, GError **error)
{
    static const char *const roles[] = {[OP_IN] = "in", [OP_OUT] = "out", NULL};
    int index = (int)op_count_operands(&c->op);
    if (index == OP_MAX_OPERANDS)
        return fail(error, ERROR_INPUT, "an op may have %d operands", OP_MAX_OPERANDS);
    g_autofree char *text = g_strdup(entry->value);
    op_operand operand = {.name = g_intern_string(entry->key), .doc = cut_off(text, ":")};
    const char *option = cut_off(text, ",");
    char *rest = text;
    int role = text_choose("role", take_word(&rest), roles, error);
    if (role < 0 || !compose_check_name(c, "an operand", operand.name, error) ||
        (option && text_choose("option", option, (const char *const[]){"dispensable", NULL}, error) < 0))
        return false;
    operand.role = role;
    operand.dispensable = option != NULL;
    if (operand.dispensable && role != OP_IN)
        return fail(error, ERROR_INPUT, "only an input can be dispensable");

    compose_value value = {.name = operand.name, .line = entry->line, .operand = index, .step = NONE, .site = NONE};
    if (*rest && *rest != '[')
        value.type = take_word(&rest);
    if (!read_size(&value, &rest, error))
        return false;
    if (*rest)
        return fail(error, ERROR_INPUT, "'%s' has no place in: in|out TYPE [ROWS][COLUMNS]: what it is", rest);
    c->op.operands[index] = operand;
    c->values[c->n_values++] = value;
    return true;
}

static bool read_entries(op_composition *c, const ini_section *section,
                         bool (*read)(op_composition *, const ini_entry *, GError **), GError **error)
{
    for (guint i = 0; section && i < section->entries->len; i++) {
        const ini_entry *entry = &g_array_index(section->entries, ini_entry, i);
        if (!read(c, entry, error))
            return compose_blame(c, entry->line, error);
    }
    return true;
}

bool compose_read_variables(op_composition *c, const ini_section *section, GError **error)
{
    c->lists_variables = section != NULL;
    return read_entries(c, section, read_variable, error);
}

bool compose_read_operands(op_composition *c, const ini_section *section, GError **error)
{
    return read_entries(c, section, read_operand, error);
}
