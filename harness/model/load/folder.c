/* A Hugging Face folder: config.json, as transformers 4 or 5 writes it, and safetensors. */
#include "model/family/architecture.h"
#include "model/load/folder_quantized.h"
#include "model/load/json_file.h"
#include "model/load/loader.h"
#include "model/load/safetensors.h"

/* A model with a vision tower keeps the settings of its text part in an object of their own. */
static void take_settings(json_t *settings, json_t *root)
{
    json_object_update(settings, root);
    json_object_update(settings, json_object_get(root, "text_config"));
    if (json_is_true(json_object_get(root, "tie_word_embeddings")))
        json_object_set_new(settings, "tie_word_embeddings", json_true());
}

static bool open_folder(model_file *model, const char *path, GError **error)
{
    json_auto_t *root = folder_read_json(path, "config.json", error);
    if (!root)
        return false;
    g_auto(model_source) s = source_for(model);
    s.is_folder = true;
    take_settings(s.settings, root);
    if (!architecture_choose(&s, json_file_text(root, "model_type", ""), error) ||
        !safetensors_add_folder(model, path, s.table, error))
        return false;
    folder_join_quantized(&s);
    return architecture_read(&s, error);
}

const model_format folder_format = {.open = open_folder, .open_tokenizer = folder_open_tokenizer};
