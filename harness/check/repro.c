#include "check/repro.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "op/npy.h"
#include "op/shape.h"
#include "report/document.h"

static const char INDEX[] = "case.json", KERNEL_FOLDER[] = "kernel";

static char *array_path(const char *folder, const op_def *op, int operand, const char *suffix)
{
    return g_strdup_printf("%s/%s%s.npy", folder, op->operands[operand].name, suffix);
}

static bool write_expected(const char *folder, const op_data *data, int o, const ref_value *want, GError **error)
{
    const op_extent *extent = &data->extent[o];
    g_autofree double *column = memory_new(extent->rows * extent->cols, sizeof *column, "the repro", error);
    for (int bounds = 0; column && bounds < 2; bounds++) {
        for (uint64_t i = 0; i < extent->rows * extent->cols; i++)
            column[i] = bounds ? want[i].bound : want[i].value;
        g_autofree char *path = array_path(folder, data->shape.op, o, bounds ? ".bound" : ".expected");
        if (!npy_write_doubles(path, extent->rows, extent->cols, column, error))
            return false;
    }
    return column != NULL;
}

static bool write_arrays(const check_repro *r, const char *folder, GError **error)
{
    const op_data *data = r->data;
    g_autoptr(op_expected) expected =
        op_oracle(data, kernel_arith(r->device->api), &r->kernel->contract, r->got, error);
    for (int o = 0; expected && o < (int)op_count_operands(data->shape.op); o++) {
        g_autofree char *input = array_path(folder, data->shape.op, o, "");
        g_autofree char *output = array_path(folder, data->shape.op, o, ".got");
        if ((data->bytes[o] && op_shape_reads(&data->shape, o) &&
             !npy_write(input, &data->extent[o], data->bytes[o], error)) ||
            (r->got && r->got[o] && !npy_write(output, &data->extent[o], r->got[o], error)) ||
            (expected->out[o] && !write_expected(folder, data, o, expected->out[o], error)))
            return false;
    }
    return expected != NULL;
}

static bool write_index(const check_repro *r, const char *folder, const char *manifest, GError **error)
{
    const op_shape *shape = &r->data->shape;
    g_autofree char *shape_text = op_shape_text(shape, ',');
    g_autofree char *id = r->origin ? op_case_id(r->origin) : g_strdup("");
    g_autofree char *command = g_strdup_printf("assay check --replay . --device %s", dev_api_names[r->device->api]);
    g_autofree char *manifest_name = g_path_get_basename(manifest);
    const char *settings = strchr(r->kernel->name, ':');
    g_autofree char *spec = g_strconcat(KERNEL_FOLDER, "/", manifest_name, settings, NULL);

    json_t *result = document_result(id, shape->op, r->kernel, r->device);
    json_object_update_new(result, check_verdict_json(r->verdict, shape));
    json_object_update_new(
        result, json_pack("{ss so ss}", "shape", shape_text, "manifest", document_text(spec), "replay", command));
    g_autoptr(json_t) document = document_new("check", command, r->origin ? r->origin->seed : 0);
    json_array_append_new(json_object_get(document, "devices"), document_device(r->device));
    json_array_append_new(json_object_get(document, "results"), result);

    g_autofree char *text = g_strdup_printf(
        "Kernel %s of %s (%s) is %s:\n  %s\n\nDevice: %s\nDriver: %s %s\n\nTo replay it, from this folder:\n  %s\n\n"
        "%s/ holds the kernel. NAME.npy is an input, as dense rows (blocks as bytes, bf16 as uint16).\n"
        "NAME.expected.npy and NAME.bound.npy are the oracle's, and NAME.got.npy is what the device wrote.\n",
        r->kernel->name, shape->op->name, shape_text, status_names[r->verdict->status], r->verdict->message,
        r->device->name, r->device->driver, r->device->driver_version, command, KERNEL_FOLDER);
    g_autofree char *readme = g_build_filename(folder, "README.txt", NULL);
    g_autofree char *index = g_build_filename(folder, INDEX, NULL);
    return file_write(readme, text, strlen(text), error) && document_write(document, NULL, NULL, index, error);
}

bool check_repro_write(const check_repro *repro, const char *folder, GError **error)
{
    g_autofree char *kernel_folder = g_build_filename(folder, KERNEL_FOLDER, NULL);
    g_autofree char *manifest =
        file_make_folder(kernel_folder, error) ? kernel_export(repro->kernel, kernel_folder, error) : NULL;
    return manifest && write_arrays(repro, folder, error) && write_index(repro, folder, manifest, error);
}

op_data *check_repro_read(const char *folder, op_case *origin, char **manifest, GError **error)
{
    g_autofree char *index = g_build_filename(folder, INDEX, NULL);
    g_autoptr(json_t) document = document_read(index, error);
    if (!document)
        return NULL;
    const json_t *result = json_array_get(json_object_get(document, "results"), 0);
    const char *id = document_get_text(result, "case");
    const op_def *op = op_find(document_get_text(result, "op"), error);
    *origin = (op_case){.recipe = -1};
    if (!op || !(*id ? op_case_parse(origin, id, error)
                     : op_shape_make(&origin->shape, op, error, "%s", document_get_text(result, "shape")))) {
        g_prefix_error(error, "%s: ", index);
        return NULL;
    }
    g_autoptr(op_data) data = op_data_new(&origin->shape, error);
    for (int o = 0; data && o < OP_MAX_OPERANDS; o++) {
        g_autofree char *path = data->bytes[o] ? array_path(folder, data->shape.op, o, "") : NULL;
        if (path && !npy_read(path, &data->extent[o], data->bytes[o], error))
            return NULL;
    }
    *manifest = data ? g_build_filename(folder, document_get_text(result, "manifest"), NULL) : NULL;
    return g_steal_pointer(&data);
}

char *check_replay_command(const kernel *k, const dev_info *device, const char *case_id)
{
    if (!k)
        return g_strdup_printf("assay check --device cpu --case %s", case_id);
    g_autofree char *spec = text_shell_word(k->spec);
    return g_strdup_printf("assay check --device %s --kernel %s --case %s", device->id, spec, case_id);
}
