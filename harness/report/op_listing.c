#include "report/op_listing.h"

#include "kernel/kernel.h"

static const char *const role_names[] = {"in", "out", "in, out"};

static char *range_of(const op_variable *v)
{
    GString *text = g_string_new(NULL);
    const char *const *names = v->kind == OP_TYPE ? ref_type_names : v->names;
    for (int i = 0; names && names[i]; i++)
        if (v->kind != OP_TYPE || v->types >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", names[i]);
    if (v->kind == OP_REAL)
        g_string_append(text, "an f32");
    else if (v->kind == OP_SIZE)
        g_string_append_printf(text, "from %d", (int)v->low);
    else if (!names)
        g_string_append_printf(text, "%d to %d", (int)v->low, (int)v->high);
    if (v->step > 1)
        g_string_append_printf(text, ", a multiple of %d", (int)v->step);
    return g_string_free(text, false);
}

static const char *plain_form_of(const op_variable *v)
{
    return v->plain_real ? "derived" : v->plain;
}

static const char *type_of(const op_operand *o)
{
    return o->type ? o->type : "f32";
}

static const char *size_of(const char *expression)
{
    return expression ? expression : "1";
}

static uint32_t apis_of(const kernel *k)
{
    uint32_t apis = 0;
    for (int api = 0; api < DEV_API_COUNT; api++)
        apis |= (uint32_t)kernel_speaks(k, api) << api;
    return apis;
}

static json_t *kernel_json(const kernel *k)
{
    g_autofree char *rounds = op_contract_roundings(&k->contract);
    return json_pack("{ss ss ss* so so ss* ss*}", "name", k->name, "hash", k->hash, "about", k->doc, "apis",
                     json_of_flags(apis_of(k), dev_api_names), "requires",
                     json_of_flags(k->features, dev_feature_names), "where", k->contract.where, "rounds", rounds);
}

static json_t *edges_json(const op_def *op)
{
    json_t *edges = json_array();
    for (op_edge edge = 0; edge < OP_EDGE_COUNT; edge++) {
        op_demand demand = op_demand_at(op, edge);
        if (demand.text)
            json_array_append_new(edges, json_pack("{ss ss sb}", "name", op_edge_names[edge], "demands", demand.text,
                                                   "always_fails", demand.always_fails));
    }
    return edges;
}

json_t *op_listing_json(const op_def *op)
{
    json_t *variables = json_array(), *operands = json_array(), *recipes = json_array(), *sites = json_array();
    json_t *kernels = json_array();
    for (const op_variable *v = op->variables; v < op->variables + op_count_variables(op); v++) {
        g_autofree char *range = range_of(v);
        json_array_append_new(variables, json_pack("{ss ss* ss ss*}", "name", v->name, "about", v->doc, "values", range,
                                                   "plain", plain_form_of(v)));
    }
    for (const op_operand *o = op->operands; o < op->operands + op_count_operands(op); o++)
        json_array_append_new(operands, json_pack("{ss ss* ss ss ss ss sb}", "name", o->name, "about", o->doc, "role",
                                                  role_names[o->role], "type", type_of(o), "rows", size_of(o->rows),
                                                  "cols", size_of(o->cols), "dispensable", o->dispensable));
    for (size_t r = 0; r < OP_MAX_RECIPES && op->recipes[r].name; r++)
        json_array_append_new(recipes, json_string(op->recipes[r].name));
    for (const char *const *site = op->sites; *site; site++)
        json_array_append_new(sites, json_string(*site));
    const GPtrArray *builtins = kernel_builtins(op);
    for (guint i = 0; i < builtins->len; i++)
        json_array_append_new(kernels, kernel_json(builtins->pdata[i]));
    return json_pack("{ss ss so so ss* so so so so}", "name", op->name, "about", op->doc, "variables", variables,
                     "operands", operands, "where", op->where, "recipes", recipes, "intermediates", sites, "edges",
                     edges_json(op), "kernels", kernels);
}

static void add_optional(GString *text, const char *before, const char *value, const char *after)
{
    if (value)
        g_string_append_printf(text, "%s%s%s", before, value, after);
}

/* The names that `bits` choose, of the NULL-ended `names`. */
static void add_names(GString *text, const char *before, const char *const *names, uint32_t bits)
{
    for (int i = 0; names[i]; i++)
        if (bits >> i & 1) {
            g_string_append_printf(text, "%s%s", before, names[i]);
            before = ", ";
        }
}

static void add_kernel(GString *text, const kernel *k, int width)
{
    g_autofree char *rounds = op_contract_roundings(&k->contract);
    g_string_append_printf(text, "  %-*s %s\n  %*s", width, k->name, k->doc ? k->doc : "", width, "");
    add_names(text, " for ", dev_api_names, apis_of(k));
    add_names(text, "; requires ", dev_feature_names, k->features);
    add_optional(text, "; rounds ", rounds, "");
    if (k->contract.where)
        g_string_append_printf(text, "\n  %*s where %s", width, "", k->contract.where);
    g_string_append_c(text, '\n');
}

/* Of the column that holds the names of variables, operands and kernels. */
static int width_of_names(const op_def *op)
{
    size_t width = 12;
    for (size_t v = 0; v < op_count_variables(op); v++)
        width = MAX(width, strlen(op->variables[v].name));
    for (size_t o = 0; o < op_count_operands(op); o++)
        width = MAX(width, strlen(op->operands[o].name));
    const GPtrArray *builtins = kernel_builtins(op);
    for (guint i = 0; i < builtins->len; i++)
        width = MAX(width, strlen(((const kernel *)builtins->pdata[i])->name));
    return (int)width;
}

void op_listing_full(GString *text, const op_def *op)
{
    int width = width_of_names(op);
    g_string_append_printf(text, "%s: %s\n\nVariables\n", op->name, op->doc);
    for (const op_variable *v = op->variables; v < op->variables + op_count_variables(op); v++) {
        g_autofree char *range = range_of(v);
        g_string_append_printf(text, "  %-*s %s%s(%s", width, v->name, v->doc ? v->doc : "", v->doc ? " " : "", range);
        add_optional(text, "; optional, plain form: ", plain_form_of(v), "");
        g_string_append(text, ")\n");
    }
    add_optional(text, "  where ", op->where, "\n");
    g_string_append(text,
                    "  Each operand also has the optional NAME_offset and NAME_stride, in values or in blocks.\n"
                    "  A floating one has the optional NAME_type: f32, f16 or bf16. Its plain form is shown below.\n\n"
                    "Operands (row-major)\n");
    for (const op_operand *o = op->operands; o < op->operands + op_count_operands(op); o++) {
        g_string_append_printf(text, "  %-*s %-9s%s [%s][%s]%s", width, o->name, role_names[o->role], type_of(o),
                               size_of(o->rows), size_of(o->cols), o->dispensable ? ", may stay unbound" : "");
        if (o->doc)
            g_string_append_printf(text, "\n  %*s %9s%s", width, "", "", o->doc);
        g_string_append_c(text, '\n');
    }
    for (size_t r = 0; r < OP_MAX_RECIPES && op->recipes[r].name; r++)
        g_string_append_printf(text, "%s%s", r ? ", " : "\nValue recipes: ", op->recipes[r].name);
    add_names(text, "\nIntermediates that `rounds` may name: ", op->sites, UINT32_MAX);
    g_string_append(text, "\n\nEdges, which `waives` may name\n");
    for (op_edge edge = 0; edge < OP_EDGE_COUNT; edge++) {
        op_demand demand = op_demand_at(op, edge);
        if (demand.text)
            g_string_append_printf(text, "  %-16s%-9s%s\n", op_edge_names[edge],
                                   demand.always_fails ? "fails" : "warns", demand.text);
    }
    g_string_append(text, "  With --strict, an edge that warns fails too.\n\nKernels\n");
    const GPtrArray *builtins = kernel_builtins(op);
    for (guint i = 0; i < builtins->len; i++)
        add_kernel(text, builtins->pdata[i], width);
}

void op_listing_brief(GString *text, const op_def *op)
{
    g_string_append_printf(text, "%-17s %s\n%-18skernels:", op->name, op->doc, "");
    const GPtrArray *builtins = kernel_builtins(op);
    for (guint i = 0; i < builtins->len; i++)
        g_string_append_printf(text, " %s", ((const kernel *)builtins->pdata[i])->name);
    g_string_append_c(text, '\n');
}
