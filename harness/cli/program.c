/* Finds the command, runs it, and turns an error into one line and an exit code. */
#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "config.h"

static void print_overview(const cli_program *program, const cli_command *const *commands, FILE *stream)
{
    fprintf(stream, "%s %s.\n\nUsage: %s COMMAND [OPTION...]\n\n", program->name, program->purpose, program->name);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->usage.name, (*command)->usage.summary);
    fprintf(stream,
            "\n`%s COMMAND --help` shows a command's options and an example.\n"
            "Exit status: 0 all held, 1 a kernel failed, 2 bad usage or a bad file, 3 no such device or nothing ran.\n",
            program->name);
}

static char *quote_command_line(const cli_program *program, char **argv)
{
    GString *line = g_string_new(program->name);
    for (char **argument = argv + 1; *argument; argument++) {
        g_autofree char *word = text_shell_word(*argument);
        g_string_append_printf(line, " %s", word);
    }
    return g_string_free(line, false);
}

static cli_exit run_command(cli *c, const cli_command *const *commands, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; commands[i]; i++)
        g_ptr_array_add(names, (char *)commands[i]->usage.name);
    g_ptr_array_add(names, NULL);
    int index = text_choose("command", c->words[0], (const char *const *)names->pdata, error);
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

int cli_main(const cli_program *program, const cli_command *const *commands, int argc, char **argv)
{
    if (argc < 2) {
        print_overview(program, commands, stderr);
        return EXIT_USAGE;
    }
    bool wants_help = g_str_equal(argv[1], "help") || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h");
    g_autofree char *command_line = quote_command_line(program, argv);
    g_auto(cli) c = {
        .program = program,
        .words = argv + 1 + wants_help,
        .wants_help = wants_help,
        .out = {.command_line = command_line, .show = console_show, .context = &c},
    };

    cli_exit status = EXIT_HELD;
    g_autoptr(GError) error = NULL;
    if (g_str_equal(argv[1], "--version"))
        printf("%s " ASSAY_VERSION "\n", program->name);
    else if (wants_help && argc == 2)
        print_overview(program, commands, stdout);
    else
        status = run_command(&c, commands, &error);

    console_wipe_progress();
    cli_end_if_interrupted(&c, NULL);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_set(&error, ERROR_INPUT, "cannot write standard output: %s", g_strerror(errno));
    if (error)
        cli_note(&c, "%s", error->message);
    return (int)(error ? exit_code(error) : status);
}
