#include <string.h>
#include <sys/stat.h>

#include <jansson.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "kernel/kernel.h"

static char *language_option, *folder_option;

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

static bool write_json(json_t *paths, const char *manifest, const char *command, GError **error)
{
    g_autofree char *shown = g_filename_display_name(manifest);
    g_autofree char *valid = g_utf8_make_valid(command, -1);
    json_auto_t *document =
        json_pack("{si ss ss sO ss}", "format", 1, "command", "new", "manifest", shown, "files", paths, "check", valid);
    g_autofree char *text = json_dumps(document, JSON_INDENT(2));
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return file_write(cli_json_option, line, strlen(line), error);
}

static bool report(const GArray *files, const char *folder, const char *manifest, GError **error)
{
    json_auto_t *paths = json_array();
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, g_array_index(files, kernel_file, i).name, NULL);
        g_autofree char *shown = g_filename_display_name(path);
        json_array_append_new(paths, json_string(shown));
        fprintf(cli_out(), "wrote %s\n", path);
    }
    g_autofree char *word = text_shell_word(manifest);
    g_autofree char *command = g_strconcat("assay check --kernel ", word, NULL);
    fprintf(cli_out(), "check it with: %s\n", command);
    return !cli_json_option || write_json(paths, manifest, command, error);
}

static cli_exit run(char **operands, GError **error)
{
    const op_def *op = op_find(operands[0], error);
    if (!op)
        return cli_error();
    const char *folder = folder_option && *folder_option ? folder_option : ".";
    g_autoptr(GArray) files = kernel_starter(op, language_option ? language_option : "glsl", error);
    g_autofree char *manifest =
        files && check_room(files, folder, error) ? kernel_files_write(files, folder, error) : NULL;
    return manifest && report(files, folder, manifest, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_new = {
    .name = "new",
    .operands = "OP",
    .summary = "Write a working kernel and its manifest, to start from",
    .example = "assay new softmax --lang opencl -o mine\nassay check --kernel mine/softmax.ini",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const GOptionEntry[]){
            {"lang", 0, 0, G_OPTION_ARG_FILENAME, &language_option, "The language: glsl (default), opencl or wgsl",
             "LANG"},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder_option, "The folder to write in (default: this one)",
             "DIR"},
            {0},
        },
    .run = run,
};
