/* The tokenizer of a Hugging Face folder: tokenizer.json, and what the files beside it add. */
#include "model/load/json_file.h"
#include "model/load/loader.h"
#include "model/text/vocabulary.h"

/* tokenizer.json does not say which tokens start and end a text. */
static bool read_special_ids(const char *folder, const char *name, tokenizer *t, GError **error)
{
    if (!folder_has(folder, name))
        return true;
    json_auto_t *root = folder_read_json(folder, name, error);
    const json_t *bos = json_object_get(root, "bos_token_id"), *eos = json_object_get(root, "eos_token_id");
    if (t->bos < 0 && json_is_integer(bos) && vocab_at(t, json_integer_value(bos)))
        t->bos = (int32_t)json_integer_value(bos);
    vocab_end_at(t, t->bos);
    for (size_t i = 0; i < MAX(json_array_size(eos), 1); i++) {
        const json_t *id = json_is_array(eos) ? json_array_get(eos, i) : eos;
        vocab_end_at(t, json_is_integer(id) ? json_integer_value(id) : -1);
    }
    return root != NULL;
}

tokenizer *folder_open_tokenizer(const char *path, GError **error)
{
    if (!folder_has(path, "tokenizer.json")) {
        if (folder_has(path, "tokenizer.model") || folder_has(path, "vocab.json"))
            error_set(error, ERROR_INPUT,
                      "tokenizer.json is missing, and the folder's other vocabulary is not supported");
        return NULL;
    }
    g_autofree char *file = g_build_filename(path, "tokenizer.json", NULL);
    g_autoptr(tokenizer) t = tokenizer_json_read(file, error);
    if (!t) {
        g_prefix_error(error, "tokenizer.json: ");
        return NULL;
    }
    if (!read_special_ids(path, "config.json", t, error) || !read_special_ids(path, "generation_config.json", t, error))
        return NULL;
    return g_steal_pointer(&t);
}
