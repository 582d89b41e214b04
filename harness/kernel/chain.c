#include "kernel/chain.h"

#include <string.h>

#include "base/file.h"
#include "kernel/language.h"
#include "kernel/manifest.h"
#include "kernel/manifest_read.h"
#include "op/compose/composition.h"
#include "op/pick.h"
#include "op/shape.h"

/* A scratch buffer that stands in for the operands that a step does without. */
#define ABSENT "absent"

typedef struct {
    const op_composition *c;
    const compose_step *step;
    const kernel *portable;
} chained;

char *chain_source_name(const op_def *op, const kernel *part)
{
    return g_strdup_printf("%s_%s%s", op->name, part->contract.op->name, part->language->endings[0]);
}

static const compose_value *value_at(const chained *at, int operand)
{
    int index = at->step->out[operand] != NONE ? at->step->out[operand] : at->step->in[operand].value;
    return index == NONE ? NULL : &at->c->values[index];
}

/* The starter takes dense operands alone, so only an argument of some columns has an offset and a stride. */
static const char *placement(const chained *at, int variable)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const compose_argument *argument = &at->step->in[o];
        const op_operand *operand = &at->step->part->operands[o];
        if (variable == OP_OFFSET(o))
            return argument->from ? argument->from : "0";
        if (variable != OP_STRIDE(o))
            continue;
        if (argument->from)
            return value_at(at, o)->cols;
        const char *cols = formula_of(at->step, operand->cols, "1"), *type = formula_of(at->step, operand->type, "f32");
        int64_t known = 0;
        if (!formula_is_constant(type, &known))
            return formula_format("%s / %s_block", formula_term(cols), type);
        size_t block = ref_formats[known].block_values;
        return block == 1 ? cols : formula_format("%s / %zu", formula_term(cols), block);
    }
    return "f32";
}

static gboolean replace_placement(const GMatchInfo *match, GString *text, void *context)
{
    const chained *at = context;
    g_autofree char *name = g_match_info_fetch(match, 0);
    int variable = op_find_variable(at->step->part, name, NULL);
    g_string_append(text, variable >= OP_MAX_VARIABLES ? formula_term(placement(at, variable)) : name);
    return false;
}

static const char *translated(const chained *at, const char *item)
{
    int variable = compose_find_variable(at->step->part, item);
    const char *formula = formula_of(at->step, item, NULL);
    /* A real that is a constant must look like a float. */
    if (variable != NONE && op_kind_of(at->step->part, variable) == OP_REAL && !formula_is_name(formula))
        return strpbrk(formula, ".e") ? formula : formula_format("%s.0", formula);
    g_autoptr(GRegex) names = g_regex_new("\\b[a-z]\\w*", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_eval(names, formula, -1, 0, 0, replace_placement, (void *)at, NULL);
    return g_intern_string(text);
}

static const char *binding_of(const chained *at, const char *item)
{
    int operand = op_find_operand(at->step->part, item, NULL);
    const compose_value *value = operand < 0 ? NULL : value_at(at, operand);
    if (!value)
        return operand < 0 ? item : ABSENT;
    return value->operand == NONE ? value->name : at->c->op.operands[value->operand].name;
}

static void append_pass(GString *text, const chained *at)
{
    const ini_section *head = ini_section_at(at->portable->manifest->sections, 0);
    g_autofree char *source = chain_source_name(&at->c->op, at->portable);
    g_string_append_printf(text, "\n[pass %s]\nsource = %s\n", value_at(at, compose_first_output(at->step->part))->name,
                           source);
    for (const char *const *key = pass_keys; *key; key++) {
        const ini_entry *entry = g_str_equal(*key, "source") ? NULL : ini_find(head, *key);
        g_auto(GStrv) items = ini_list(entry ? entry->value : "");
        for (char **item = items; *item; item++) {
            const char *value = g_str_equal(*key, "bindings") ? binding_of(at, *item)
                                : g_str_equal(*key, "entry")  ? *item
                                                              : translated(at, *item);
            g_string_append_printf(text, "%s%s%s", item == items ? formula_format("%s = ", *key) : "", value,
                                   item[1] ? ", " : "\n");
        }
    }
}

static bool refuse(const chained *at, const char *reason, GError **error)
{
    return fail_in(at->c, at->step->line, error, "there is no starter for this step: %s", reason);
}

/* An optional variable keeps its plain form while no pass names it. */
static bool stays_plain(const chained *at, int variable)
{
    const char *plain = at->step->part->variables[variable].plain;
    int own = compose_find_variable(&at->c->op, at->step->variable[variable]);
    return plain && own != NONE && g_strcmp0(at->c->op.variables[own].plain, plain) == 0;
}

/* The kernel must take all that the step sets. */
static bool check_portable(const chained *at, const kernel_language *language, GError **error)
{
    const op_def *part = at->step->part;
    if (!at->portable)
        return refuse(at, formula_format("%s has no portable kernel in %s", part->name, language->title), error);
    uint64_t takes = op_contract_variables(&at->portable->contract);
    for (int v = 0; v < OP_MAX_VARIABLES; v++) {
        bool needs_formula = part->variables[v].plain_real && takes >> v & 1;
        if (at->step->variable[v] ? !(takes >> v & 1) && !stays_plain(at, v) : needs_formula)
            return refuse(at,
                          formula_format(needs_formula ? "give it a value for %s" : "its kernel takes no %s",
                                         part->variables[v].name),
                          error);
    }
    for (int o = 0; o < (int)op_count_operands(part); o++) {
        const compose_value *value = value_at(at, o);
        const char *type = formula_of(at->step, part->operands[o].type, "f32");
        if (at->step->in[o].from && !(takes >> OP_OFFSET(o) & 1))
            return refuse(at, formula_format("its kernel takes only the whole of %s", value->name), error);
        if (value && !g_str_equal(value->type ? value->type : "f32", type))
            return refuse(at, formula_format("its kernel takes %s as %s", value->name, type), error);
    }
    return true;
}

static void append_scratch(GString *text, const op_composition *c, bool needs_stand_in)
{
    const char *heading = needs_stand_in ? "" : "\n[scratch]\n";
    g_string_append(text, needs_stand_in ? "\n[scratch]\n" ABSENT " = 16\n" : "");
    for (const compose_value *value = c->values; value < c->values + c->n_values; value++)
        if (value->operand == NONE) {
            g_string_append_printf(text, "%s%s = 4 * %s * %s\n", heading, value->name, formula_term(value->rows),
                                   formula_term(value->cols));
            heading = "";
        }
}

/* Of a choice between steps, the starter has the one of the op's plain form. */
static op_shape plain_shape(const op_def *op)
{
    op_shape shape = {.op = op};
    rng r = rng_stream(0, "starter");
    op_pick_shape(&(op_picker){.contract = &(op_contract){.op = op}, .budget = G_MAXDOUBLE}, &r, &shape);
    return shape;
}

static void require(GPtrArray *conditions, const char *condition)
{
    if (condition && !g_ptr_array_find(conditions, formula_term(condition), NULL))
        g_ptr_array_add(conditions, (char *)formula_term(condition));
}

char *chain_manifest(const op_def *op, const kernel_language *language, chain_finder *portable_of, const char *folder,
                     GPtrArray *parts, GError **error)
{
    const op_composition *c = op->composition;
    g_autoptr(GString) passes = g_string_new(NULL), text = g_string_new(NULL);
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    op_shape plain = plain_shape(op);
    for (const compose_step *step = c->steps; step < c->steps + c->n_steps; step++) {
        if (!compose_step_is_there(step, &plain))
            continue;
        chained at = {.c = c, .step = step, .portable = portable_of(step->part, language)};
        if (!check_portable(&at, language, error))
            return NULL;
        append_pass(passes, &at);
        const char *own = at.portable->manifest->where.text;
        require(conditions, step->when);
        require(conditions, step->condition);
        require(conditions, own ? translated(&at, own) : NULL);
        if (!g_ptr_array_find(parts, at.portable, NULL))
            g_ptr_array_add(parts, (void *)at.portable);
    }
    g_autofree char *path = op->path ? file_relative(op->path, folder) : g_strdup(op->name);
    g_string_append_printf(text, "; Each step of %s is a pass of its own. Fuse them.\n[kernel]\nname = mine\nop = %s\n",
                           op->name, path);
    for (guint i = 0; i < conditions->len; i++)
        g_string_append_printf(text, "%s%s%s", i ? " && " : "where = ", (char *)conditions->pdata[i],
                               i + 1 < conditions->len ? "" : "\n");
    append_scratch(text, c, formula_mentions(passes->str, ABSENT));
    return g_strconcat(text->str, passes->str, NULL);
}
