#include "op/contract.h"

#include <string.h>

#include "base/text.h"
#include "op/shape.h"

const char *const op_contract_keys[] = {"where",   "deterministic", "rounds", "layout", "zeroed",
                                        "handles", "waives",        "types",  NULL};

static bool note_name(const void *context, const char *name, int64_t *value, GError **error)
{
    op_contract *contract = (op_contract *)context;
    int variable = op_variable_behind(contract->op, name);
    if (variable >= 0)
        contract->named |= 1ULL << variable;
    op_shape blank = {.op = contract->op};
    return op_shape_scope(&blank).lookup(&blank, name, value, error);
}

static bool set_where(op_contract *contract, char *text, GError **error)
{
    if (!expr_check(text, (expr_scope){.lookup = note_name, .lookup_real = expr_no_real, .context = contract}, error))
        return false;
    contract->where_has_reals |= !expr_check(text, (expr_scope){.lookup = note_name, .context = contract}, NULL);
    contract->named_types |= op_types_named_in(text);
    g_free(contract->where);
    contract->where = g_strdup(text);
    return true;
}

static bool set_deterministic(op_contract *contract, char *text, GError **error)
{
    bool deterministic = true;
    bool ok = text_boolean("deterministic", text, &deterministic, error);
    contract->nondeterministic = !deterministic;
    return ok;
}

/* Cuts "name:choice" in two, and returns the choice's index. */
static int read_pair(char *item, const char *what, const char *const *choices, GError **error)
{
    char *colon = strchr(item, ':');
    if (!colon) {
        error_set(error, ERROR_INPUT, "'%s' lacks its %s, as in %s:%s", item, what, item, choices[1]);
        return -1;
    }
    *colon = '\0';
    g_strchomp(item);
    return text_choose(what, g_strchug(colon + 1), choices, error);
}

static bool set_rounding(op_contract *contract, char *item, GError **error)
{
    const op_def *op = contract->op;
    const char *names[OP_MAX_OPERANDS + OP_MAX_SITES + 1] = {0};
    size_t operands = op_count_operands(op);
    for (size_t o = 0; o < operands; o++)
        names[o] = op->operands[o].name;
    memcpy(names + operands, op->sites, sizeof op->sites);
    int rounding = read_pair(item, "rounding", ref_rounding_names, error);
    int place = rounding < 0 ? -1 : text_choose("operand or intermediate", item, names, error);
    if (place >= (int)operands)
        contract->site_rounding[place - operands] = rounding;
    else if (place >= 0)
        contract->operand_rounding[place] = rounding;
    return place >= 0;
}

static bool set_layout(op_contract *contract, char *item, GError **error)
{
    static const char *const layouts[] = {"plain", "planes", "split", NULL};
    int layout = read_pair(item, "layout", layouts, error);
    int operand = layout < 0 ? -1 : op_find_operand(contract->op, item, error);
    if (operand < 0)
        return false;
    contract->layout[operand] = layout;
    return contract->op->operands[operand].packed ||
           fail(error, ERROR_INPUT, "only weights have a layout, not %s", item);
}

static bool set_zeroed(op_contract *contract, char *item, GError **error)
{
    int operand = op_find_operand(contract->op, item, error);
    if (operand < 0)
        return false;
    contract->zeroed |= 1U << operand;
    return contract->op->operands[operand].role != OP_IN || fail(error, ERROR_INPUT, "%s is not an output", item);
}

static bool has_type(const op_def *op, ref_type type)
{
    for (size_t v = 0; v < op_count_variables(op); v++)
        if (op->variables[v].types >> type & 1)
            return true;
    return false;
}

static bool set_handled(op_contract *contract, char *item, GError **error)
{
    int type = text_choose("type", item, ref_type_names, NULL);
    if (type >= 0 && op_find_variable(contract->op, item, NULL) < 0) {
        contract->handled_types |= 1U << type;
        return has_type(contract->op, type) ||
               fail(error, ERROR_INPUT, "%s has no operand of %s", contract->op->name, item);
    }
    int variable = op_find_variable(contract->op, item, error);
    if (variable >= 0)
        contract->named |= 1ULL << variable;
    return variable >= 0;
}

/* An edge that the op lacks is no error, so that one list can serve all of an engine's kernels. */
static bool set_waived(op_contract *contract, char *item, GError **error)
{
    int index = text_choose("edge", item, op_edge_names + 1, error);
    if (index >= 0)
        contract->waived |= 1U << (index + 1);
    return index >= 0;
}

/* What OPERAND_type means, or -1. */
static int type_variable(const op_def *op, int operand)
{
    g_autofree char *name = g_strconcat(op->operands[operand].name, "_type", NULL);
    return op_find_variable(op, name, NULL);
}

/* "x:f16" or "x:f16|bf16". */
static bool set_types(op_contract *contract, char *item, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(item, ":|", -1);
    if (!strchr(item, ':'))
        return fail(error, ERROR_INPUT, "'%s' lacks its type, as in %s:f16", item, item);
    int operand = op_find_operand(contract->op, g_strstrip(words[0]), error);
    if (operand < 0)
        return false;
    int variable = type_variable(contract->op, operand);
    if (variable < 0 || op_kind_of(contract->op, variable) != OP_TYPE)
        return fail(error, ERROR_INPUT, "the type of %s is fixed", words[0]);
    contract->types[operand] = 0;
    for (char **word = words + 1; *word; word++) {
        int type = text_choose("type", g_strstrip(*word), ref_type_names, error);
        if (type < 0)
            return false;
        if (!(op_types_of(contract->op, variable) >> type & 1))
            return fail(error, ERROR_INPUT, "%s of %s cannot be %s", words[0], contract->op->name, *word);
        contract->types[operand] |= 1U << type;
    }
    contract->named |= 1ULL << variable;
    return op_contract_types(contract, variable) ||
           fail(error, ERROR_INPUT, "%s gives the type of %s and of another operand, whose `types` differ",
                op_variable_name(contract->op, variable), words[0]);
}

bool op_contract_set(op_contract *contract, const char *key, const char *value, GError **error)
{
    static bool (*const setters[])(op_contract *, char *, GError **) = {
        set_where, set_deterministic, set_rounding, set_layout, set_zeroed, set_handled, set_waived, set_types,
    };
    int index = text_choose("key", key, op_contract_keys, error);
    if (index < 0)
        return false;
    g_auto(GStrv) items = expr_split(value, ",");
    if (items[0] && items[1] && (setters[index] == set_where || setters[index] == set_deterministic))
        return fail(error, ERROR_INPUT, "%s takes one value, not a list", key);
    for (char **item = items; *item; item++)
        if (!setters[index](contract, *item, error))
            return false;
    return true;
}

bool op_contract_share(op_contract *contract, int input, int output, GError **error)
{
    const op_operand *operands = contract->op->operands, *in = &operands[input], *out = &operands[output];
    if (in->role != OP_IN || out->role == OP_IN)
        return fail(error, ERROR_INPUT, "%s=%s is not an input and an output", in->name, out->name);
    for (int other = 0; other < OP_MAX_OPERANDS; other++)
        if (contract->in_place[other] && (other == output) != (contract->in_place[other] == input + 1))
            return fail(error, ERROR_INPUT, "%s=%s cannot be, since %s lies over %s already", in->name, out->name,
                        operands[other].name, operands[contract->in_place[other] - 1].name);
    contract->in_place[output] = (uint8_t)(input + 1);
    return true;
}

bool op_contract_is_exactly_in_place(const op_contract *contract, int output)
{
    if (!contract->in_place[output])
        return false;
    const op_operand *in = &contract->op->operands[contract->in_place[output] - 1],
                     *out = &contract->op->operands[output];
    return g_strcmp0(in->rows, out->rows) == 0 && g_strcmp0(in->cols, out->cols) == 0 &&
           g_strcmp0(in->type, out->type) == 0;
}

uint64_t op_contract_buffer_end(const op_contract *contract, const op_extent *extents, int operand)
{
    int owner = contract->in_place[operand] ? contract->in_place[operand] - 1 : operand;
    uint64_t end = op_extent_end(&extents[owner]);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (contract->in_place[o] == owner + 1)
            end = MAX(end, op_extent_end(&extents[o]));
    return end;
}

void op_contract_copy(op_contract *to, const op_contract *from)
{
    *to = *from;
    to->where = g_strdup(from->where);
}

void op_contract_clear(op_contract *contract)
{
    g_clear_pointer(&contract->where, g_free);
}

uint64_t op_contract_variables(const op_contract *contract)
{
    uint64_t variables = contract->named;
    for (int v = 0; v < OP_MAX_VARIABLES && contract->op->variables[v].name; v++)
        variables |= (uint64_t)!op_is_optional(contract->op, v) << v;
    /* Exactly in place, one buffer has one offset, stride and type, under either operand's name. */
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (op_contract_is_exactly_in_place(contract, o)) {
            int input = OP_OFFSET(contract->in_place[o] - 1);
            uint64_t both = (variables >> input | variables >> OP_OFFSET(o)) & 3;
            variables |= both << input | both << OP_OFFSET(o);
            uint64_t types = 1ULL << OP_TYPE_OF(contract->in_place[o] - 1) | 1ULL << OP_TYPE_OF(o);
            variables |= variables & types ? types : 0;
        }
    return variables;
}

static uint32_t types_with(const op_contract *contract, int variable, uint32_t requested)
{
    const op_def *op = contract->op;
    uint32_t types = op_types_of(op, variable);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (contract->types[o] && type_variable(op, o) == variable) {
            types &= contract->types[o];
            requested |= contract->types[o];
        }
    return types & (requested | ~op_types_on_request(op, variable));
}

uint32_t op_contract_types(const op_contract *contract, int variable)
{
    return types_with(contract, variable, contract->named_types | contract->handled_types);
}

uint32_t op_contract_drawn_types(const op_contract *contract, int variable)
{
    uint32_t types = types_with(contract, variable, contract->named_types);
    return types ? types : op_contract_types(contract, variable);
}

static bool accepts_types(const op_contract *contract, const op_shape *shape, GError **error)
{
    const op_def *op = contract->op;
    uint64_t variables = op_contract_variables(contract);
    for (int v = 0; v < OP_ALL_VARIABLES; v++)
        if (variables >> v & 1 && op_kind_of(op, v) == OP_TYPE &&
            !(op_contract_types(contract, v) >> shape->value[v] & 1))
            return fail(error, ERROR_UNSUPPORTED, "the kernel does not list %s for %s", ref_type_names[shape->value[v]],
                        op_variable_name(op, v));
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int input = contract->in_place[o] - 1;
        if (op_contract_is_exactly_in_place(contract, o) &&
            shape->value[OP_TYPE_OF(o)] != shape->value[OP_TYPE_OF(input)])
            return fail(error, ERROR_UNSUPPORTED, "the kernel works in place, and %s has another type than %s",
                        op->operands[o].name, op->operands[input].name);
    }
    return true;
}

static bool is_dense(const op_shape *shape, int operand)
{
    op_extent extent = op_shape_extent(shape, operand);
    return extent.offset_bytes == 0 && extent.stride_bytes == extent.row_bytes;
}

bool op_contract_accepts(const op_contract *contract, const op_shape *shape, GError **error)
{
    const op_def *op = contract->op;
    uint64_t foreign = shape->given & ~op_contract_variables(contract);
    if (foreign)
        return fail(error, ERROR_UNSUPPORTED, "the kernel never names %s",
                    op_variable_name(op, __builtin_ctzll(foreign)));
    if (!accepts_types(contract, shape, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        int input = contract->in_place[o] - 1;
        if (input >= 0 && op_shape_reads(shape, o))
            return fail(error, ERROR_UNSUPPORTED, "%s lies over %s, and so has no earlier values", op->operands[o].name,
                        op->operands[input].name);
        if (op_contract_is_exactly_in_place(contract, o) &&
            memcmp(&shape->value[OP_OFFSET(o)], &shape->value[OP_OFFSET(input)], 2 * sizeof(int64_t)) != 0)
            return fail(error, ERROR_UNSUPPORTED, "the kernel works in place, and %s lies apart from %s",
                        op->operands[o].name, op->operands[input].name);
        if (contract->layout[o] == OP_LAYOUT_SPLIT && !is_dense(shape, o))
            return fail(error, ERROR_UNSUPPORTED, "%s is split, and so has no offset or stride", op->operands[o].name);
        if (contract->zeroed >> o & 1 && op_shape_reads(shape, o))
            return fail(error, ERROR_UNSUPPORTED, "the kernel needs %s cleared", op->operands[o].name);
    }
    int64_t holds = 1;
    expr_scope scope = contract->where_has_reals ? op_shape_real_scope(shape) : op_shape_scope(shape);
    if (contract->where && !expr_eval(contract->where, scope, &holds, error))
        return false;
    return holds || fail(error, ERROR_UNSUPPORTED, "the kernel needs %s", contract->where);
}

ref_rounding op_contract_coarsest(const op_contract *contract, bool of_inputs)
{
    ref_rounding found = REF_ROUND_NONE;
    for (int o = 0; contract && o < OP_MAX_OPERANDS; o++)
        if ((contract->op->operands[o].role == OP_IN) == of_inputs)
            found = MAX(found, contract->operand_rounding[o]);
    for (int s = 0; contract && !of_inputs && s < OP_MAX_SITES; s++)
        found = MAX(found, contract->site_rounding[s]);
    return found;
}

static void append_rounding(GString *text, const char *place, ref_rounding rounding)
{
    if (rounding != REF_ROUND_NONE)
        g_string_append_printf(text, "%s%s:%s", text->len ? ", " : "", place, ref_rounding_names[rounding]);
}

char *op_contract_roundings(const op_contract *contract)
{
    GString *text = g_string_new(NULL);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        append_rounding(text, contract->op->operands[o].name, contract->operand_rounding[o]);
    for (int s = 0; s < OP_MAX_SITES; s++)
        append_rounding(text, contract->op->sites[s], contract->site_rounding[s]);
    return g_string_free(text, text->len == 0);
}
