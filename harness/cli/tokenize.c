#include <string.h>

#include "base/file.h"
#include "cli/cli.h"
#include "model/load/model_file.h"
#include "result/document.h"

static char *read_text(const char *text, const char *file, size_t *length, GError **error)
{
    if (!text == !file)
        return fail_null(error, ERROR_INPUT, "give one text: -i TEXT or -f FILE");
    if (file)
        return file_read_input(file, length, error);
    *length = strlen(text);
    return g_strdup(text);
}

static bool show(const cli *c, const tokenizer *t, const GArray *ids, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    json_t *list = json_array();
    for (guint i = 0; i < ids->len; i++) {
        g_string_append_printf(line, "%s%d", i ? " " : "", g_array_index(ids, int32_t, i));
        json_array_append_new(list, json_integer(g_array_index(ids, int32_t, i)));
    }
    cli_print(c, "%s\n", line->str);
    json_t *fields = json_pack("{so sI so}", "tokenizer", json_of_text(c->operands[0]), "vocab",
                               (json_int_t)tokenizer_size(t), "ids", list);
    return document_write_plain("tokenize", fields, c->out.json, error);
}

static cli_exit run(cli *c, GError **error)
{
    const char *prompt = NULL, *file = NULL;
    bool no_bos = false;
    const option table[] = {
        {"-i, --prompt TEXT", "The text", .text = &prompt},
        {"-f, --file FILE", "Read the text from a file; - is standard input", .input = &file},
        {"--no-bos", "Leave out the tokens that start and end a text", .flag = &no_bos},
        {0},
    };
    cli_add_options(c, table);
    size_t length = 0;
    g_autofree char *text = cli_parse(c, error) ? read_text(prompt, file, &length, error) : NULL;
    g_autoptr(tokenizer) t = text ? model_file_open_tokenizer(c->operands[0], error) : NULL;
    if (!t || !tokenizer_can_encode(length, error))
        return cli_error();
    for (size_t i = 0; tokenizer_note(t, i); i++)
        cli_note(c, "%s", tokenizer_note(t, i));
    g_autoptr(GArray) ids = tokenizer_encode(t, text, length, ENCODE_COMPLETE | (no_bos ? 0 : ENCODE_BOS));
    return show(c, t, ids, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_tokenize = {
    .usage =
        {
            .name = "tokenize",
            .operands = "MODEL|TOKENIZER",
            .summary = "Print the token ids of a text",
            .example =
                "assay tokenize model.gguf -i 'Once upon a time'\nassay tokenize tokenizer.json --no-bos -f text.txt",
            .reads_operands = true,
            .min_operands = 1,
            .max_operands = 1,
        },
    .run = run,
};
