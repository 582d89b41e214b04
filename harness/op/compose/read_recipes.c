/* The section [recipes], whose lines are lists of: OPERAND ...: DRAW(A, B), an edit such as thin(x), and flags. */
#include <string.h>

#include "base/expr.h"
#include "base/text.h"
#include "op/compose/composition.h"

/* Keeps whole numbers, and powers of two, within what every draw can hold. */
static const double LARGEST_WHOLE = 1 << 30, LARGEST_OCTAVE = 126, LARGEST_REAL = 1e38;

/* Cuts NAME(A, B) into its name, and returns the arguments, or NULL. */
static GStrv split_call(char *text)
{
    char *open = strchr(text, '(');
    if (!open || !g_str_has_suffix(text, ")"))
        return NULL;
    text[strlen(text) - 1] = '\0';
    *open = '\0';
    g_strstrip(text);
    return expr_split(open + 1, ",");
}

static bool read_draw(char *text, op_draw *draw, GError **error)
{
    static const char *const kinds[] = {[OP_DRAW_UNIFORM] = "uniform",
                                        [OP_DRAW_CONSTANT] = "constant",
                                        [OP_DRAW_INTEGERS] = "integers",
                                        [OP_DRAW_SIGNED] = "signed",
                                        [OP_DRAW_OCTAVES] = "octaves",
                                        [OP_DRAW_OUTLIERS] = "outliers",
                                        NULL};
    g_auto(GStrv) numbers = split_call(g_strstrip(text));
    int kind = text_choose("draw", text, kinds, error);
    if (kind < 0)
        return false;
    draw->kind = kind;
    bool has_range = kind != OP_DRAW_CONSTANT;
    if (!numbers || g_strv_length(numbers) != 1U + has_range)
        return fail(error, ERROR_INPUT, "%s takes %s", text, has_range ? "two numbers" : "one number");
    if (!text_real(text, numbers[0], &draw->a, error) || (has_range && !text_real(text, numbers[1], &draw->b, error)))
        return false;
    bool whole = kind == OP_DRAW_INTEGERS || kind == OP_DRAW_SIGNED || kind == OP_DRAW_OCTAVES;
    double most = kind == OP_DRAW_OCTAVES ? LARGEST_OCTAVE : whole ? LARGEST_WHOLE : LARGEST_REAL;
    if (MAX(fabs(draw->a), fabs(draw->b)) > most || (whole && (draw->a != rint(draw->a) || draw->b != rint(draw->b))))
        return fail(error, ERROR_INPUT, "%s takes %snumbers up to %g", text, whole ? "whole " : "", most);
    if (has_range && (draw->a > draw->b || (kind == OP_DRAW_UNIFORM && draw->a == draw->b)))
        return fail(error, ERROR_INPUT, "the first number of %s must be the smaller", text);
    return true;
}

static int find_input(const op_def *op, const char *name, GError **error)
{
    int operand = op_find_operand(op, name, error);
    if (operand < 0 || op->operands[operand].role != OP_OUT)
        return operand;
    error_set(error, ERROR_INPUT, "no step reads what %s holds at the start", name);
    return NONE;
}

static bool read_draws(const op_def *op, char *item, op_recipe *recipe, GError **error)
{
    char *colon = strchr(item, ':');
    *colon = '\0';
    op_draw draw = {0};
    if (!read_draw(colon + 1, &draw, error))
        return false;
    g_auto(GStrv) names = g_regex_split_simple("\\s+", g_strchomp(item), 0, 0);
    for (char **name = names; *name; name++) {
        int operand = find_input(op, *name, error);
        if (operand < 0)
            return false;
        recipe->draw[operand] = draw;
    }
    return names[0] || fail(error, ERROR_INPUT, "a draw needs the names of its operands before the colon");
}

static bool read_edit(const op_def *op, char *item, compose_recipe *plan, GError **error)
{
    static const char *const names[] = {"thin", "lattice", NULL};
    static compose_edit *const edits[] = {compose_thin, compose_lattice};
    g_auto(GStrv) arguments = split_call(item);
    int edit = text_choose("edit", item, names, error), count = 0;
    if (edit < 0)
        return false;
    while (count < MAX_EDITS && plan->edits[count].apply)
        count++;
    if (!arguments || g_strv_length(arguments) != 1 || count == MAX_EDITS)
        return fail(error, ERROR_INPUT, "a recipe may have %d edits, of one operand each", MAX_EDITS);
    int operand = find_input(op, arguments[0], error);
    if (operand < 0)
        return false;
    plan->edits[count].apply = edits[edit];
    plan->edits[count].operand = operand;
    return !op->operands[operand].packed || fail(error, ERROR_INPUT, "%s takes values, not weights", item);
}

static bool read_flag(const char *item, op_recipe *recipe, GError **error)
{
    static const char *const names[] = {"simple", "exact", "noise", NULL};
    bool *const flags[] = {&recipe->simple, &recipe->witness, &recipe->noise};
    int flag = text_choose("flag", item, names, error);
    if (flag >= 0)
        *flags[flag] = true;
    return flag >= 0;
}

static bool read_recipe(op_composition *c, const ini_entry *entry, GError **error)
{
    if (!compose_check_name(NULL, "a recipe", entry->key, error))
        return false;
    int index = op_find_recipe(&c->op, entry->key, NULL);
    index = index < 0 ? (int)op_count_recipes(&c->op) : index;
    if (index == OP_MAX_RECIPES)
        return fail(error, ERROR_INPUT, "an op may have %d recipes, with those of its parts", OP_MAX_RECIPES);
    op_recipe *recipe = &c->op.recipes[index];
    *recipe = (op_recipe){.name = g_intern_string(entry->key), .finish = compose_finish_recipe};
    c->recipes[index] = (compose_recipe){0};
    g_auto(GStrv) items = ini_list(entry->value);
    for (char **item = items; *item; item++)
        if (!(strchr(*item, ':')   ? read_draws(&c->op, *item, recipe, error)
              : strchr(*item, '(') ? read_edit(&c->op, *item, &c->recipes[index], error)
                                   : read_flag(*item, recipe, error)))
            return false;
    return true;
}

bool compose_read_recipes(op_composition *c, const ini_section *section, GError **error)
{
    for (guint i = 0; section && i < section->entries->len; i++) {
        const ini_entry *entry = &g_array_index(section->entries, ini_entry, i);
        if (!read_recipe(c, entry, error))
            return compose_blame(c, entry->line, error);
    }
    for (size_t r = 0; r < op_count_recipes(&c->op); r++)
        if (!c->op.recipes[r].simple)
            return true;
    return fail_in(c, section ? section->line : c->line, error, "the op needs a recipe that is not simple");
}
