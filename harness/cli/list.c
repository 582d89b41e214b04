#include "cli/cli.h"
#include "op/shape.h"
#include "report/document.h"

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

static json_t *kernel_json(const kernel *k)
{
    json_t *apis = json_array(), *features = json_array();
    for (int api = 0; api < DEV_API_COUNT; api++)
        if (kernel_speaks(k, api))
            json_array_append_new(apis, json_string(dev_api_names[api]));
    for (int i = 0; dev_feature_names[i]; i++)
        if (k->features >> i & 1)
            json_array_append_new(features, json_string(dev_feature_names[i]));
    g_autofree char *rounds = op_contract_roundings(&k->contract);
    return json_pack("{ss ss ss* so so ss* ss*}", "name", k->name, "hash", k->hash, "about", k->doc, "apis", apis,
                     "requires", features, "where", k->contract.where, "rounds", rounds);
}

static json_t *op_json(const op_def *op)
{
    json_t *variables = json_array(), *operands = json_array(), *recipes = json_array(), *sites = json_array();
    json_t *kernels = json_array();
    for (const op_variable *v = op->variables; v < op->variables + op_count_variables(op); v++) {
        g_autofree char *range = range_of(v);
        json_array_append_new(variables, json_pack("{ss ss* ss ss*}", "name", v->name, "about", v->doc, "values", range,
                                                   "plain", v->plain_real ? "derived" : v->plain));
    }
    for (const op_operand *o = op->operands; o < op->operands + op_count_operands(op); o++)
        json_array_append_new(operands, json_pack("{ss ss* ss ss ss ss sb}", "name", o->name, "about", o->doc, "role",
                                                  role_names[o->role], "type", o->type ? o->type : "f32", "rows",
                                                  o->rows ? o->rows : "1", "cols", o->cols ? o->cols : "1",
                                                  "dispensable", o->dispensable));
    for (size_t r = 0; r < op_count_recipes(op); r++)
        json_array_append_new(recipes, json_string(op->recipes[r].name));
    for (const char *const *site = op->sites; *site; site++)
        json_array_append_new(sites, json_string(*site));
    const GPtrArray *builtins = kernel_builtins(op);
    for (guint i = 0; i < builtins->len; i++)
        json_array_append_new(kernels, kernel_json(builtins->pdata[i]));
    return json_pack("{ss ss so so ss* so so so}", "name", op->name, "about", op->doc, "variables", variables,
                     "operands", operands, "where", op->where, "recipes", recipes, "intermediates", sites, "kernels",
                     kernels);
}

/* Prints a text, or a list of texts, between `before` and `after`, unless it is empty. */
static void print_field(FILE *out, const char *before, const json_t *object, const char *key, const char *after)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        fprintf(out, "%s%s%s", before, json_string_value(value), after);
    for (size_t i = 0; i < json_array_size(value); i++)
        fprintf(out, "%s%s%s", i ? ", " : before, json_string_value(json_array_get(value, i)),
                i + 1 == json_array_size(value) ? after : "");
}

static void print_op(FILE *out, const json_t *op)
{
    size_t i;
    json_t *item;
    fprintf(out, "%s: %s\n\nVariables\n", document_get_text(op, "name"), document_get_text(op, "about"));
    json_array_foreach(json_object_get(op, "variables"), i, item) {
        fprintf(out, "  %-13s", document_get_text(item, "name"));
        print_field(out, "", item, "about", " ");
        print_field(out, "(", item, "values", "");
        print_field(out, "; optional, plain form: ", item, "plain", "");
        fputs(")\n", out);
    }
    print_field(out, "  where ", op, "where", "\n");
    fputs("  Each operand also has the optional NAME_offset and NAME_stride, in values or in blocks.\n\n"
          "Operands (row-major)\n",
          out);
    json_array_foreach(json_object_get(op, "operands"), i, item) {
        fprintf(out, "  %-13s%-9s%s [%s][%s]%s", document_get_text(item, "name"), document_get_text(item, "role"),
                document_get_text(item, "type"), document_get_text(item, "rows"), document_get_text(item, "cols"),
                json_is_true(json_object_get(item, "dispensable")) ? ", may stay unbound" : "");
        print_field(out, "\n                        ", item, "about", "");
        fputc('\n', out);
    }
    print_field(out, "\nValue recipes: ", op, "recipes", "\n");
    print_field(out, "Intermediates that `rounds` may name: ", op, "intermediates", "\n");
    fputs("\nKernels\n", out);
    json_array_foreach(json_object_get(op, "kernels"), i, item) {
        fprintf(out, "  %-13s", document_get_text(item, "name"));
        print_field(out, "", item, "about", "");
        print_field(out, "\n               for ", item, "apis", "");
        print_field(out, "; requires ", item, "requires", "");
        print_field(out, "; rounds ", item, "rounds", "");
        print_field(out, "\n               where ", item, "where", "");
        fputc('\n', out);
    }
}

static void print_brief(FILE *out, const json_t *op)
{
    size_t i;
    json_t *item;
    fprintf(out, "%-18s%s\n%-18skernels:", document_get_text(op, "name"), document_get_text(op, "about"), "");
    json_array_foreach(json_object_get(op, "kernels"), i, item)
        fprintf(out, " %s", document_get_text(item, "name"));
    fputc('\n', out);
}

static cli_exit run(char **operands, GError **error)
{
    const op_def *only = operands[0] ? op_find(operands[0], error) : NULL;
    if (operands[0] && !only)
        return cli_error();
    g_autoptr(json_t) document = document_new("list", cli_command_line(), 0);
    json_t *ops = json_array();
    json_object_set_new(document, "ops", ops);
    for (const op_def *const *op = op_table; *op; op++)
        if (!only || *op == only) {
            json_t *description = op_json(*op);
            (only ? print_op : print_brief)(cli_out(), description);
            json_array_append_new(ops, description);
        }
    return !cli_json_option || document_write(document, NULL, NULL, cli_json_option, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_list = {
    .name = "list",
    .operands = "[OP]",
    .summary = "Show the ops and their kernels, or one op's variables and operands",
    .example = "assay list attention",
    .max_operands = 1,
    .run = run,
};
