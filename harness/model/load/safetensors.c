/* A safetensors file is the length of a JSON header, that header, and the data. */
#include "model/load/safetensors.h"

#include <string.h>

#include "base/text.h"
#include "model/load/json_file.h"

/* UINT64_MAX, which no file can hold, if it is no integer. */
static uint64_t element(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    return json_is_integer(value) ? (uint64_t)json_integer_value(value) : UINT64_MAX;
}

/* A model with a vision tower puts this before or after the "model." of its text part. */
static char *text_model_name(const char *name)
{
    GString *plain = g_string_new(name);
    g_string_replace(plain, "language_model.", "", 1);
    return g_string_free(plain, false);
}

static bool add_tensor(model_file *model, GHashTable *table, const char *name, const json_t *entry, const uint8_t *area,
                       uint64_t size, GError **error)
{
    const json_t *shape = json_object_get(entry, "shape"), *offsets = json_object_get(entry, "data_offsets");
    size_t rank = json_array_size(shape);
    if (!json_is_array(shape) || rank > TABLE_MAX_RANK || json_array_size(offsets) != 2)
        return fail(error, ERROR_INPUT, "the tensor %s has no valid shape and offsets", name);
    const char *dtype = json_file_text(entry, "dtype", "none");
    int type = text_choose("type", dtype, ref_type_names, NULL);
    bool is_float = type == REF_F32 || type == REF_F16 || type == REF_BF16;
    bool is_bytes = g_str_equal(dtype, "U8") || g_str_equal(dtype, "F8_E4M3"); /* the parts of a quantised matrix */
    table_tensor tensor = {.all.type = is_float ? (ref_type)type : REF_I8,
                           .foreign_type = is_float ? NULL : model_keep(model, g_strdup(dtype))};
    for (size_t i = 0; i < TABLE_MAX_RANK; i++)
        tensor.shape.extents[i] = i < rank ? element(shape, rank - 1 - i) : 1;
    g_autofree char *plain_name = text_model_name(name);
    if (!is_float && !is_bytes)
        return table_add(table, plain_name, tensor, error);
    const table_tensor *added = table_add_at(table, plain_name, tensor, area, size, element(offsets, 0), error);
    if (added &&
        element(offsets, 1) - element(offsets, 0) != ref_bytes(added->all.type, added->all.rows * added->all.cols))
        return fail(error, ERROR_INPUT, "the offsets of the tensor %s do not match its shape", name);
    return added != NULL;
}

static bool add_tensors(model_file *model, GBytes *file, GHashTable *table, GError **error)
{
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(file, &size);
    uint64_t length = 0;
    if (size >= sizeof length)
        memcpy(&length, data, sizeof length);
    if (size < sizeof length || length > size - sizeof length)
        return fail(error, ERROR_INPUT, "truncated or damaged: its header runs past the end of the file");
    json_auto_t *header = json_file_parse((const char *)data + sizeof length, length, error);
    uint64_t start = sizeof length + length;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        if (!g_str_equal(name, "__metadata__") &&
            !add_tensor(model, table, name, entry, data + start, size - start, error))
            return false;
    }
    return header != NULL;
}

static bool add_file(model_file *model, const char *folder, const char *name, GHashTable *table, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GBytes *file = model_map(model, path, error);
    if (!file)
        return false;
    if (add_tensors(model, file, table, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

static bool list_shards(const char *folder, const char *index_name, GPtrArray *shards, GError **error)
{
    json_auto_t *index = folder_read_json(folder, index_name, error);
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(index, "weight_map"), tensor, value) {
        const char *name = json_string_value(value);
        if (!name || strchr(name, '/') || strlen(name) > TABLE_MAX_NAME)
            return fail(error, ERROR_INPUT, "%s: the shard of %s is no file of this folder", index_name, tensor);
        if (!g_ptr_array_find_with_equal_func(shards, name, g_str_equal, NULL))
            g_ptr_array_add(shards, g_strdup(name));
        if (shards->len > TABLE_MAX_FILES)
            return fail(error, ERROR_INPUT, "%s lists more than %d shards", index_name, TABLE_MAX_FILES);
    }
    return index && (shards->len || fail(error, ERROR_INPUT, "%s has no weight_map", index_name));
}

bool safetensors_add_folder(model_file *model, const char *folder, GHashTable *table, GError **error)
{
    static const char whole[] = "model.safetensors", index[] = "model.safetensors.index.json";
    if (folder_has(folder, whole))
        return add_file(model, folder, whole, table, error);
    if (!folder_has(folder, index))
        return fail(error, ERROR_INPUT, "it has neither %s nor %s", whole, index);
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func(g_free);
    bool ok = list_shards(folder, index, shards, error);
    for (guint i = 0; ok && i < shards->len; i++)
        ok = add_file(model, folder, shards->pdata[i], table, error);
    return ok;
}
