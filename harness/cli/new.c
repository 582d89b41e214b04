#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "kernel/kernel.h"
#include "result/document.h"

static bool is_there_already(const char *path, GBytes *contents)
{
    g_autoptr(GBytes) present = file_map(path, NULL);
    return present && g_bytes_equal(present, contents);
}

/* Starters share their includes, so one that is there unchanged is no obstacle. */
static bool check_room(GArray *files, const char *folder, GError **error)
{
    for (guint i = 0; i < files->len; i++) {
        const kernel_file *file = &g_array_index(files, kernel_file, i);
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0)
            continue;
        if (i < 2 || !is_there_already(path, file->contents))
            return fail(error, ERROR_INPUT, "%s exists already: choose another folder with -o", path);
        g_array_remove_index(files, i--);
    }
    return true;
}

static bool show(const cli *c, const GArray *files, const char *folder, const char *manifest, GError **error)
{
    json_t *paths = json_array();
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, g_array_index(files, kernel_file, i).name, NULL);
        json_array_append_new(paths, json_of_text(path));
        cli_print(c, "wrote %s\n", path);
    }
    g_autofree char *word = text_shell_word(manifest);
    g_autofree char *command = g_strconcat("assay check --kernel ", word, NULL);
    cli_print(c, "check it with: %s\n", command);
    json_t *fields =
        json_pack("{so so so}", "manifest", json_of_text(manifest), "files", paths, "check", json_of_text(command));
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
    if (!op)
        return cli_error();
    const char *folder = *output ? output : ".";
    g_autoptr(GArray) files = kernel_starter(op, language, error);
    if (!files || !check_room(files, folder, error))
        return cli_error();
    g_autofree char *manifest = kernel_files_write(files, folder, error);
    return manifest && show(c, files, folder, manifest, error) ? EXIT_HELD : cli_error();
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
