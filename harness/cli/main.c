/* Finds the command, runs it, and turns an error into one line and an exit code. */
#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "config.h"

#define DECLARE(name) extern const cli_command cli_##name;
#define ADDRESS(name) &cli_##name,
ASSAY_COMMANDS(DECLARE)
static const cli_command *const commands[] = {ASSAY_COMMANDS(ADDRESS) NULL};

static void print_overview(FILE *stream)
{
    fputs("assay judges, times and runs the GPU kernels of language models.\n\nUsage: assay COMMAND [OPTION...]\n\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->usage.name, (*command)->usage.summary);
    fputs("\n`assay COMMAND --help` shows a command's options and an example.\n"
          "Exit status: 0 all held, 1 a kernel failed, 2 bad usage or a bad file, 3 no such device or nothing ran.\n",
          stream);
}

static char *quote_command_line(char **argv)
{
    GString *line = g_string_new("assay");
    for (char **argument = argv + 1; *argument; argument++) {
        g_autofree char *word = text_shell_word(*argument);
        g_string_append_printf(line, " %s", word);
    }
    return g_string_free(line, false);
}

static cli_exit run_command(cli *c, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {0};
    for (size_t i = 0; commands[i]; i++)
        names[i] = commands[i]->usage.name;
    int index = text_choose("command", c->words[0], names, error);
    if (index < 0)
        return cli_error();
    c->usage = &commands[index]->usage;
    cli_exit status = commands[index]->run(c, error);
    return c->wants_help ? EXIT_HELD : status;
}

static cli_exit exit_code(const GError *error)
{
    if (error_is(error, ERROR_NO_DEVICE) || error_is(error, ERROR_UNSUPPORTED))
        return EXIT_NOTHING_RAN;
    return error_is(error, ERROR_DEVICE) || error_is(error, ERROR_WRONG) ? EXIT_FAILED : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    bool wants_help = g_str_equal(argv[1], "help") || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h");
    g_autofree char *command_line = quote_command_line(argv);
    g_auto(cli) c = {
        .words = argv + 1 + wants_help,
        .wants_help = wants_help,
        .out = {.command_line = command_line, .show = console_show, .context = &c},
    };

    cli_exit status = EXIT_HELD;
    g_autoptr(GError) error = NULL;
    if (g_str_equal(argv[1], "--version"))
        puts("assay " ASSAY_VERSION);
    else if (wants_help && argc == 2)
        print_overview(stdout);
    else
        status = run_command(&c, &error);

    console_wipe_progress();
    cli_end_if_interrupted(&c, NULL);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_set(&error, ERROR_INPUT, "cannot write standard output: %s", g_strerror(errno));
    if (error)
        cli_note(&c, "%s", error->message);
    return (int)(error ? exit_code(error) : status);
}
