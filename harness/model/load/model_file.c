#include "model/load/model_file.h"

#include <string.h>

#include "base/file.h"
#include "model/load/loader.h"
#include "model/text/vocabulary.h"

static bool starts_with(GBytes *file, const char *magic)
{
    return g_bytes_get_size(file) >= strlen(magic) && memcmp(g_bytes_get_data(file, NULL), magic, strlen(magic)) == 0;
}

static const model_format tokenizer_bin_format = {.open_tokenizer = tokenizer_bin_read};
static const model_format tokenizer_json_format = {.open_tokenizer = tokenizer_json_read};

static const model_format *format_of(const char *path, GError **error)
{
    if (g_str_has_prefix(path, "synth:"))
        return &synth_format;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return &folder_format;
    g_autoptr(GBytes) file = file_map(path, error);
    if (!file)
        return NULL;
    if (starts_with(file, "version https://git-lfs"))
        return fail_null(error, ERROR_INPUT, "%s is a Git LFS pointer: the file itself has not been fetched", path);
    if (starts_with(file, "GGUF"))
        return &gguf_format;
    if (checkpoint_recognise(file))
        return &checkpoint_format;
    bool json = g_str_has_suffix(path, ".json") || starts_with(file, "{\"") || starts_with(file, "{\n");
    return json ? &tokenizer_json_format : &tokenizer_bin_format;
}

/* Puts the path before the message. The message may quote the file, so its control characters are replaced. */
static void report_for(const char *path, GError *cause, GError **error)
{
    enum { MAX_MESSAGE = 1000 };
    g_autofree char *message = g_utf8_make_valid(cause->message, (gssize)MIN(strlen(cause->message), MAX_MESSAGE));
    for (char *at = message; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    error_set(error, ERROR_INPUT, "%s: %s", path, message);
    g_error_free(cause);
}

static model_file *open_model(const char *path, bool for_shapes, GError **error)
{
    const model_format *format = format_of(path, error);
    if (!format)
        return NULL;
    if (!format->open && (g_str_has_suffix(path, ".safetensors") || g_str_has_suffix(path, ".json")))
        return fail_null(error, ERROR_INPUT,
                         "%s: not a whole model: name the folder that holds config.json and the weights", path);
    if (!format->open)
        return fail_null(error, ERROR_INPUT, "%s: neither a GGUF file nor a llama2.c checkpoint", path);
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    g_autoptr(model_file) model = g_new(model_file, 1);
    *model = (model_file){.format = format,
                          .for_shapes = for_shapes,
                          .owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    model->name = model_keep(model, g_filename_display_basename(whole_path));
    model->path = model_keep(model, g_strdup(path));
    GError *cause = NULL;
    if (format->open(model, path, &cause))
        return g_steal_pointer(&model);
    report_for(path, cause, error);
    return NULL;
}

model_file *model_file_open(const char *path, GError **error)
{
    return open_model(path, false, error);
}

model_file *model_file_open_for_shapes(const char *path, GError **error)
{
    return open_model(path, true, error);
}

void model_file_close(model_file *model)
{
    if (model)
        g_ptr_array_unref(model->owned);
    g_free(model);
}

/* Leaves *t NULL if there is no vocabulary. */
static bool read_tokenizer(const model_format *format, const char *path, tokenizer **t, GError **error)
{
    GError *cause = NULL;
    *t = format->open_tokenizer ? format->open_tokenizer(path, &cause) : NULL;
    if (cause)
        report_for(path, cause, error);
    return !cause;
}

tokenizer *model_file_open_tokenizer(const char *path, GError **error)
{
    const model_format *format = format_of(path, error);
    if (format == &synth_format) {
        g_autoptr(model_file) model = model_file_open(path, error);
        return model ? vocab_of_bytes(model->config.vocab) : NULL;
    }
    tokenizer *t = NULL;
    if (format && read_tokenizer(format, path, &t, error) && !t)
        error_set(error, ERROR_INPUT, "%s has no vocabulary", path);
    return t;
}

/* A model's matrices may have spare rows, to round their size. llama2.c's never do. */
static size_t spare_rows(const model_file *model, bool own_tokenizer)
{
    if (model->format == &checkpoint_format)
        return 0;
    return own_tokenizer ? model->config.vocab : model->config.vocab / 16;
}

tokenizer *model_file_tokenizer(const model_file *model, const char *path, GError **error)
{
    size_t vocab = model->config.vocab;
    g_autoptr(tokenizer) t = NULL;
    if (path) {
        t = model_file_open_tokenizer(path, error);
        if (!t)
            return NULL;
    } else if (!read_tokenizer(model->format, model->path, &t, error)) {
        return NULL;
    }
    if (!t || tokenizer_is_bytes(t))
        return vocab_of_bytes(vocab);
    vocab_drop_added_beyond(t, vocab);
    if (tokenizer_size(t) > vocab || vocab - tokenizer_size(t) > spare_rows(model, !path))
        return fail_null(error, ERROR_INPUT, "%s does not fit %s: it has %zu tokens, and the model %zu",
                         path ? path : "the tokenizer", model->name, tokenizer_size(t), vocab);
    return g_steal_pointer(&t);
}
