#include "api/callback.h"

#include <string.h>

#include "op/shape.h"

struct assay_call {
    const op_shape *shape;
    guarded_buffer *images;
    GError *error; /* the first name that the op lacks */
};

static GError **first_error(assay_call *call)
{
    return call->error ? NULL : &call->error;
}

static assay_operand operand_at(const assay_call *call, int index)
{
    op_extent extent = op_shape_extent(call->shape, index);
    const guarded_buffer *image = &call->images[index];
    return (assay_operand){
        .data = guarded_row(image, &extent, 0),
        .type = ref_type_names[extent.type],
        .rows = extent.rows,
        .cols = extent.cols,
        .row_bytes = extent.row_bytes,
        .stride_bytes = extent.stride_bytes,
        .guarded = image->bytes,
        .guarded_bytes = image->size,
    };
}

assay_operand assay_get_operand(assay_call *call, const char *name)
{
    int index = op_find_operand(call->shape->op, name, first_error(call));
    return index < 0 ? (assay_operand){.type = ""} : operand_at(call, index);
}

static int find_variable(assay_call *call, const char *name, bool real)
{
    int index = op_find_variable(call->shape->op, name, first_error(call));
    if (index < 0 || (op_kind_of(call->shape->op, index) == OP_REAL) == real)
        return index;
    error_set(first_error(call), ERROR_INPUT, "%s is read with %s", name, real ? "assay_get_size" : "assay_get_real");
    return -1;
}

int64_t assay_get_size(assay_call *call, const char *name)
{
    int index = find_variable(call, name, false);
    return index < 0 ? 0 : call->shape->value[index];
}

float assay_get_real(assay_call *call, const char *name)
{
    int index = find_variable(call, name, true);
    return index < 0 ? 0 : (float)op_real(call->shape, index);
}

static bool run_callback(const test_subject *self, const op_shape *shape, guarded_buffer *images,
                         uint32_t poison G_GNUC_UNUSED, GError **error)
{
    const api_kernel *k = self->what;
    assay_call call = {shape, images};
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        assay_operand cleared = k->contract.zeroed >> o & 1 ? operand_at(&call, o) : (assay_operand){0};
        for (size_t r = 0; r < cleared.rows; r++)
            memset((char *)cleared.data + r * cleared.stride_bytes, 0, cleared.row_bytes);
    }
    assay_status status = k->run(&call, k->user);
    if (call.error) {
        g_propagate_prefixed_error(error, call.error, "%s: ", k->name);
        return false;
    }
    if (status == ASSAY_NOTHING_RAN)
        return fail(error, ERROR_UNSUPPORTED, "the callback declined the case");
    return status == ASSAY_HELD || fail(error, ERROR_DEVICE, "the callback returned %d", (int)status);
}

test_subject api_kernel_subject(const api_kernel *k)
{
    /* Nothing is known of the engine's arithmetic, so it gets the weakest promises. */
    return (test_subject){.contract = &k->contract, .arith = &ref_arith_shader, .run = run_callback, .what = k};
}

static bool ignore_operands(op_contract *contract, const char *names, GError **error)
{
    g_auto(GStrv) items = expr_split(names, ",");
    for (char **item = items; *item; item++) {
        int operand = op_find_operand(contract->op, *item, error);
        if (operand < 0)
            return false;
        if (!contract->op->operands[operand].dispensable)
            return fail(error, ERROR_INPUT, "%s cannot do without %s", contract->op->name, *item);
        contract->unbound |= 1U << operand;
    }
    return true;
}

static bool declare(op_contract *contract, char *line, GError **error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return !*line || fail(error, ERROR_INPUT, "'%s' is not KEY = VALUE", line);
    *equals = '\0';
    if (g_ascii_strcasecmp(g_strchomp(line), "ignores") == 0)
        return ignore_operands(contract, equals + 1, error);
    return op_contract_set(contract, line, equals + 1, error);
}

api_kernel *api_kernel_new(const char *op, const char *name, const char *declarations, assay_callback *run, void *user,
                           GError **error)
{
    if (!op || !name || !run)
        return fail_null(error, ERROR_INPUT, "a kernel needs an op, a name and a callback");
    g_autoptr(api_kernel) k = g_new(api_kernel, 1);
    *k = (api_kernel){{op_find(op, error)}, g_strdup(name), run, user};
    if (!k->contract.op)
        return NULL;
    g_auto(GStrv) lines = g_strsplit_set(declarations ? declarations : "", "\n;", -1);
    for (char **line = lines; *line; line++)
        if (!declare(&k->contract, g_strstrip(*line), error)) {
            g_prefix_error(error, "%s: ", name);
            return NULL;
        }
    return g_steal_pointer(&k);
}

void api_kernel_free(api_kernel *k)
{
    if (!k)
        return;
    op_contract_clear(&k->contract);
    g_free(k->name);
    g_free(k);
}
