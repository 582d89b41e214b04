#include "base/text.h"
#include "cli/cli.h"
#include "kernel/kernel.h"
#include "result/document.h"

static bool show(const cli *c, GStrv written, GError **error)
{
    json_t *paths = json_array();
    for (char **path = written; *path; path++) {
        json_array_append_new(paths, json_of_text(*path));
        cli_print(c, "wrote %s\n", *path);
    }
    g_autofree char *word = text_shell_word(written[0]);
    g_autofree char *command = g_strconcat("assay check --kernel ", word, NULL);
    cli_print(c, "check it with: %s\n", command);
    json_t *fields =
        json_pack("{so so so}", "manifest", json_of_text(written[0]), "files", paths, "check", json_of_text(command));
    return document_write_plain("new", fields, c->out.json, error);
}

static cli_exit run(cli *c, GError **error)
{
    const char *language = "glsl", *output = "";
    const option table[] = {
        {"--lang LANG", "The language: glsl (default), opencl or wgsl", .text = &language},
        {"-o, --output DIR", "The folder to write in (default: this one)", .text = &output},
        {0},
    };
    cli_add_options(c, table);
    const op_def *op = cli_parse(c, error) ? op_find(c->operands[0], error) : NULL;
    g_auto(GStrv) written = op ? kernel_write_starter(op, language, *output ? output : ".", error) : NULL;
    return written && show(c, written, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_new = {
    .usage =
        {
            .name = "new",
            .operands = "OP",
            .summary = "Write a working kernel and its manifest, to start from",
            .example = "assay new softmax --lang opencl -o mine\nassay check --kernel mine/softmax.ini",
            .min_operands = 1,
            .max_operands = 1,
        },
    .run = run,
};
