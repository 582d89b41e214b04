/* A manifest's whole `where`, as a condition on shapes alone. */
#include <inttypes.h>

#include "kernel/expression.h"
#include "kernel/kernel.h"
#include "op/shape.h"

static gboolean fill_in(const GMatchInfo *match, GString *result, void *data)
{
    const expression_scope *scope = data;
    g_autofree char *name = g_match_info_fetch(match, 0);
    int64_t value = 0;
    bool is_settled = op_variable_behind(scope->shape->op, name) < 0 &&
                      expression_value(&(manifest_item){.text = name, .line = 1}, scope, &value, NULL);
    if (is_settled)
        g_string_append_printf(result, "%" PRId64, value);
    else
        g_string_append(result, name);
    return false;
}

void kernel_contract_on(const kernel *k, const dev_info *device, op_contract *contract)
{
    op_contract_copy(contract, &k->contract);
    const char *where = k->manifest->where.text;
    if (!where || g_strcmp0(where, contract->where) == 0)
        return;
    expression_scope scope = {.kernel = k, .device = device, .shape = &(op_shape){.op = k->contract.op}};
    g_autoptr(GRegex) name = g_regex_new("(?<![\\w.])[A-Za-z_]\\w*+(?!\\s*\\()", 0, 0, NULL);
    g_autofree char *settled = g_regex_replace_eval(name, where, -1, 0, 0, fill_in, &scope, NULL);
    op_contract_set(contract, "where", settled, NULL);
}
