#include "kernel/fit.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/gather.h"
#include "kernel/kernel.h"
#include "kernel/language.h"
#include "kernel/overlap.h"
#include "kernel/portable.h"
#include "kernel/slice.h"
#include "kernel/view.h"

bool kernel_speaks(const kernel *k, dev_api api)
{
    return dev_takes(api, k->language->code);
}

static bool fit_subgroups(const kernel *k, const dev_info *device, GError **error)
{
    const dev_limits *limits = &device->limits;
    uint32_t size = k->subgroup_size;
    bool offered = device->features & DEV_SUBGROUP_SIZE_CONTROL
                       ? size >= limits->subgroup_min && size <= limits->subgroup_max
                       : size == limits->subgroup_size;
    return !size || offered || fail(error, ERROR_UNSUPPORTED, "the device has no subgroups of %u", size);
}

static bool fit_slots(const kernel *k, const dev_info *device, GError **error)
{
    for (const pass *p = k->manifest->passes; p < k->manifest->passes + k->manifest->n_passes; p++) {
        uint32_t buffers = gather_fewest_buffers(k, p, device);
        if (buffers > device->limits.bindings)
            return fail(error, ERROR_UNSUPPORTED, "it binds %u buffers and the device allows %u", buffers,
                        device->limits.bindings);
    }
    return true;
}

static bool fit_matrices(const kernel *k, const dev_limits *limits, GError **error)
{
    if (!(k->features & DEV_COOPERATIVE_MATRIX) || !k->manifest->names_matrix_size || limits->matrix_size)
        return true;
    return fail(error, ERROR_UNSUPPORTED, "it needs square matrices of 8 or 16, and the device's are %u x %u x %u",
                limits->matrix[0], limits->matrix[1], limits->matrix[2]);
}

bool kernel_runs_on(const kernel *k, const dev_info *device, GError **error)
{
    if (!kernel_speaks(k, device->api))
        return fail(error, ERROR_UNSUPPORTED, "%s does not take the language of %s", dev_api_names[device->api],
                    k->name);
    if (!dev_check_features_in(device, k->language->code, k->features, error) || !fit_subgroups(k, device, error) ||
        !fit_matrices(k, &device->limits, error) || !fit_slots(k, device, error) || !overlap_fits(k, device, error))
        return false;
    return !k->language->compiler_has || k->language->compiler_has(k->features, error);
}

/* Leaves the values that the list lacks as they are. */
static bool fit_list(const manifest_list *list, const expression_scope *scope, int64_t least, int64_t *values,
                     GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        const manifest_item *item = &list->at[i];
        if (!expression_value(item, scope, &values[i], error))
            return false;
        if (values[i] >= least)
            continue;
        g_autofree char *shape = op_shape_text(scope->shape, ',');
        return fail_at(scope->kernel, item->line, error, "at %s: '%s' is %" PRId64 ", and must be at least %" PRId64,
                       shape, item->text, values[i], least);
    }
    return true;
}

bool fit_size(const manifest_item *item, const expression_scope *scope, int64_t *value, GError **error)
{
    return fit_list(&(manifest_list){.at = (manifest_item *)item, .count = 1}, scope, 0, value, error);
}

static bool store_integer(const manifest_item *item, int64_t value, dev_param_type type, void *to, GError **error)
{
    uint32_t bits = 8 * dev_param_bytes(type);
    bool is_signed = type == DEV_PARAM_I8 || type == DEV_PARAM_I16 || type == DEV_PARAM_I32;
    if (bits < 64 && (value < -(1LL << (bits - 1)) || value >= 1LL << (bits - is_signed)))
        return fail(error, ERROR_UNSUPPORTED, "'%s' is %" PRId64 ", which does not fit %u bits%s", item->text, value,
                    bits, is_signed ? " with a sign" : "");
    memcpy(to, &value, bits / 8); /* hosts and devices are little-endian */
    return true;
}

/* An integer, or a float's bits. */
static bool store_word(const manifest_item *item, const expression_scope *scope, void *to, GError **error)
{
    int64_t value = 0;
    return expression_value(item, scope, &value, error) && store_integer(item, value, DEV_PARAM_U32, to, error);
}

bool fit_value(const manifest_item *item, const expression_scope *scope, dev_param_type type, void *to, GError **error)
{
    if (type == DEV_PARAM_F32 && item->kind != ITEM_INTEGER)
        return store_word(item, scope, to, error);
    if (!dev_param_is_float(type)) {
        int64_t value = 0;
        if (type == DEV_PARAM_LOCAL_BYTES && !fit_size(item, scope, &value, error))
            return false;
        return expression_integer(item, scope, &value, error) && store_integer(item, value, type, to, error);
    }
    expr_value number;
    if (!expression_number(item, scope, &number, error))
        return false;
    double real = expr_real(number);
    if (type == DEV_PARAM_F64)
        memcpy(to, &real, sizeof real);
    else
        ref_store(type == DEV_PARAM_F16 ? REF_F16 : REF_F32, to, 0, real);
    return true;
}

static bool fit_params(const pass *p, const expression_scope *scope, uint8_t *block, GError **error)
{
    const manifest_item *item = p->params.at;
    for (const dev_param *param = p->layout.at; param < p->layout.at + p->layout.count; param++) {
        size_t size = param->size / param->width;
        for (size_t component = 0; component < param->width; component++, item++)
            if (!fit_value(item, scope, param->type, block + param->offset + component * size, error))
                return false;
    }
    return dev_check_workgroup(scope->device, (uint32_t[3]){0}, dev_params_local_bytes(&p->layout, block), error);
}

static bool fit_settings(const pass *p, const expression_scope *scope, pass_settings *settings, GError **error)
{
    if (!fit_list(&p->defines, scope, INT64_MIN, settings->defines, error))
        return false;
    for (size_t i = 0; i < p->constants.count; i++)
        if (!store_word(&p->constants.at[i], scope, &settings->constants[i], error))
            return false;
    int64_t local[3] = {1, 1, 1};
    if (!fit_list(&p->local, scope, 1, local, error))
        return false;
    for (int d = 0; p->local.count && d < 3; d++)
        settings->local[d] = (uint32_t)MIN(local[d], UINT32_MAX);
    gather_plan(p, scope, settings);
    return dev_check_workgroup(scope->device, settings->local, 0, error);
}

/* A launch leaves this to the compiled program, which tells the same. */
static bool fit_shared(const pass *p, const expression_scope *scope, GError **error)
{
    int64_t bytes = 0;
    return fit_list(&p->shared, scope, 0, &bytes, error) &&
           dev_check_workgroup(scope->device, (uint32_t[3]){0}, (uint64_t)bytes, error);
}

bool fit_pass(const pass *p, const expression_scope *scope, pass_values *values, GError **error)
{
    *values = (pass_values){0};
    int64_t when = 1, groups[3] = {1, 1, 1};
    if (p->when.count && !expression_value(p->when.at, scope, &when, error))
        return false;
    if (when && !fit_list(&p->groups, scope, 0, groups, error))
        return false;
    values->runs = when && groups[0] && groups[1] && groups[2];
    if (!values->runs)
        return true;
    for (int d = 0; d < 3; d++) {
        if (groups[d] > scope->device->limits.groups[d])
            return fail(error, ERROR_UNSUPPORTED, "%" PRId64 " workgroups along %c are past the device's %u", groups[d],
                        'x' + d, scope->device->limits.groups[d]);
        values->command.groups[d] = (uint32_t)groups[d];
    }
    if (!fit_params(p, scope, values->command.params, error))
        return false;
    return fit_settings(p, scope, &values->settings, error);
}

double fit_count_workgroups(const expression_scope *scope)
{
    const kernel_manifest *manifest = scope->kernel->manifest;
    double count = 0;
    for (const pass *p = manifest->passes; p < manifest->passes + manifest->n_passes; p++) {
        int64_t when = 1, groups[3] = {1, 1, 1};
        if (p->when.count)
            expression_value(p->when.at, scope, &when, NULL);
        if (when && fit_list(&p->groups, scope, 0, groups, NULL))
            count += (double)groups[0] * (double)groups[1] * (double)groups[2];
    }
    return count;
}

bool fit_scratch(const expression_scope *scope, scratch_layout *layout, GError **error)
{
    const manifest_list *scratch = &scope->kernel->manifest->scratch;
    const dev_limits *limits = &scope->device->limits;
    int64_t bytes[MAX_SCRATCH] = {0};
    if (!fit_list(scratch, scope, 0, bytes, error))
        return false;
    layout->total = 0;
    for (size_t i = 0; i < scratch->count; i++) {
        const weight_view *view = scope->kernel->manifest->views[i];
        if (view && !view_bytes(view, scope, &bytes[i], error))
            return false;
        layout->offset[i] = round_up(layout->total, limits->offset_alignment);
        layout->bytes[i] = round_up(MAX(bytes[i], 1), BINDING_GRAIN);
        if (layout->bytes[i] > limits->binding_bytes)
            return fail(error, ERROR_UNSUPPORTED, "the scratch buffer %s takes %s and a binding holds %s",
                        scratch->at[i].name, text_bytes((double)bytes[i]).text,
                        text_bytes((double)limits->binding_bytes).text);
        layout->total = layout->offset[i] + layout->bytes[i];
    }
    layout->gathering_offset = round_up(layout->total, limits->offset_alignment);
    if (!gather_bytes(scope, &layout->gathering_bytes, error))
        return false;
    if (layout->gathering_bytes)
        layout->total = layout->gathering_offset + layout->gathering_bytes;
    return true;
}

bool fit_shape(const expression_scope *scope, GError **error)
{
    const kernel *k = scope->kernel;
    const op_def *op = k->contract.op;
    if (scope->shape->op != op)
        return fail(error, ERROR_INPUT, "%s is a kernel for %s, not for %s", k->name, op->name, scope->shape->op->name);
    if (!expression_check_where(scope, error) || !portable_fits(k, scope->shape, error))
        return false;
    uint32_t left_out = k->manifest->optional & ~k->manifest->bound & ~k->contract.unbound;
    for (int i = 0; i < OP_MAX_OPERANDS; i++) {
        if (!((left_out | k->contract.zeroed) >> i & 1))
            continue;
        op_extent e = op_shape_extent(scope->shape, i);
        if (left_out >> i & 1 && e.rows && e.cols)
            return fail(error, ERROR_UNSUPPORTED, "it does not bind %s", op->operands[i].name);
        bool dense = e.rows <= 1 || e.stride_bytes == e.row_bytes;
        if ((e.offset_bytes | (dense ? e.rows * e.row_bytes : e.row_bytes | e.stride_bytes)) % 4)
            return fail(error, ERROR_UNSUPPORTED, "%s cannot be zeroed: its rows are not whole 32-bit words",
                        op->operands[i].name);
    }
    return true;
}

bool fit_slicing(const expression_scope *scope, uint64_t slack, slicing *slices, GError **error)
{
    uint64_t spans[OP_MAX_OPERANDS] = {0};
    for (int i = 0; i < (int)op_count_operands(scope->shape->op); i++) {
        op_extent extent = op_shape_extent(scope->shape, i);
        spans[i] = round_up(op_extent_end(&extent) + slack, BINDING_GRAIN);
    }
    return slicing_choose(scope, spans, slices, error);
}

bool fit_slices(expression_scope scope, uint64_t slack, bool with_passes, scratch_layout *most, GError **error)
{
    slicing slices;
    if (!fit_slicing(&scope, slack, &slices, error))
        return false;
    const kernel_manifest *manifest = scope.kernel->manifest;
    for (uint64_t slice = slices.count - MIN(slices.count, 2); slice < slices.count; slice++) {
        scope.shape = slicing_shape(&slices, slice);
        pass_values values;
        for (const pass *p = manifest->passes; with_passes && p < manifest->passes + manifest->n_passes; p++)
            if (!fit_pass(p, &scope, &values, error) || (values.runs && !fit_shared(p, &scope, error)))
                return false;
        scratch_layout scratch;
        if (!fit_scratch(&scope, &scratch, error))
            return false;
        most->total = MAX(most->total, scratch.total);
        for (size_t i = 0; i < manifest->scratch.count; i++)
            most->bytes[i] = MAX(most->bytes[i], scratch.bytes[i]);
    }
    return true;
}

bool kernel_fits(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t slack, GError **error)
{
    const expression_scope scope = {.kernel = k, .device = device, .shape = shape};
    if (!fit_shape(&scope, error))
        return false;
    return fit_slices(scope, slack, true, &(scratch_layout){0}, error);
}
