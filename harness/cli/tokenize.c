/* assay tokenize: the ids that a model would be given for a text. */
#include <jansson.h>
#include <string.h>

#include "base/file.h"
#include "cli/cli.h"
#include "model/load/model_file.h"

static char *text_option, *file_option;
static gboolean no_bos;

static const GOptionEntry options[] = {
    {"prompt", 'i', 0, G_OPTION_ARG_FILENAME, &text_option, "The text", "TEXT"},
    {"file", 'f', 0, G_OPTION_ARG_FILENAME, &file_option, "Read the text from a file; - is standard input", "FILE"},
    {"no-bos", 0, 0, G_OPTION_ARG_NONE, &no_bos, "Leave out the token that starts a text", NULL},
    {0},
};

static char *read_text(size_t *length, GError **error)
{
    if (!text_option == !file_option)
        return fail_null(error, ERROR_INPUT, "give one text: -i TEXT or -f FILE");
    if (file_option)
        return cli_read_input(file_option, length, error);
    *length = strlen(text_option);
    return g_strdup(text_option);
}

static bool write_json(const char *source, const tokenizer *t, const GArray *ids, GError **error)
{
    g_autofree char *name = g_utf8_make_valid(source, -1);
    json_t *list = json_array();
    for (guint i = 0; i < ids->len; i++)
        json_array_append_new(list, json_integer(g_array_index(ids, int32_t, i)));
    json_auto_t *root = json_pack("{si ss ss sI so}", "format", 1, "command", "tokenize", "tokenizer", name, "vocab",
                                  (json_int_t)tokenizer_size(t), "ids", list);
    g_autoptr(file_draft) draft = file_draft_open(cli_json_option, error);
    if (!draft)
        return false;
    json_dumpf(root, draft->stream, 0);
    fputc('\n', draft->stream);
    return file_draft_commit(draft, error);
}

static cli_exit run(char **operands, GError **error)
{
    size_t length = 0;
    g_autofree char *text = read_text(&length, error);
    g_autoptr(tokenizer) t = text ? model_file_open_tokenizer(operands[0], error) : NULL;
    if (!t || !tokenizer_can_encode(length, error))
        return cli_error();
    g_autoptr(GArray) ids = tokenizer_encode(t, text, length, !no_bos);
    for (guint i = 0; i < ids->len; i++)
        fprintf(cli_out(), "%s%d", i ? " " : "", g_array_index(ids, int32_t, i));
    fputc('\n', cli_out());
    return !cli_json_option || write_json(operands[0], t, ids, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_tokenize = {
    .name = "tokenize",
    .operands = "MODEL|TOKENIZER",
    .summary = "Print the token ids of a text",
    .example = "assay tokenize model.gguf -i 'Once upon a time'\nassay tokenize tokenizer.json --no-bos -f text.txt",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
