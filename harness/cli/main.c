/* Finds the command, reads its options, and turns an error into one line and an exit code. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "check/pool.h"
#include "cli/cli.h"
#include "config.h"

#define DECLARE(name) extern const cli_command cli_##name;
#define ADDRESS(name) &cli_##name,
ASSAY_COMMANDS(DECLARE)
static const cli_command *const commands[] = {ASSAY_COMMANDS(ADDRESS) NULL};

char *cli_device_option, *cli_json_option;
static gboolean wants_help;
static GString *command_line;

static const GOptionEntry shared_options[] = {
    {"device", 'd', 0, G_OPTION_ARG_FILENAME, &cli_device_option,
     "One of all, cpu, vulkan, opencl, gles and webgpu, then :INDEX or :PART-OF-NAME; a list requires each", "DEVICE"},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &cli_json_option, "Write the results as JSON; - is standard output", "FILE"},
    {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL},
    {0},
};

const char *cli_command_line(void)
{
    return command_line->str;
}

static void print_overview(FILE *stream)
{
    fputs("assay judges, times and runs the GPU kernels of language models.\n\nUsage: assay COMMAND [OPTION...]\n\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    fputs("\n`assay COMMAND --help` shows a command's options and an example.\n"
          "Exit status: 0 all held, 1 a kernel failed, 2 bad usage or a bad file, 3 no such device or nothing ran.\n",
          stream);
}

static void print_options(const GOptionEntry *option)
{
    for (; option && option->long_name; option++) {
        char brief[] = {'-', option->short_name, ',', '\0'};
        g_autofree char *usage =
            g_strdup_printf("--%s %s", option->long_name, option->arg_description ? option->arg_description : "");
        printf("  %-4s%-24s %s\n", option->short_name ? brief : "", usage, option->description);
    }
}

static void print_help(const cli_command *command)
{
    printf("Usage: assay %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
           command->operands ? command->operands : "", command->summary);
    print_options(command->options);
    print_options(shared_options);
    fputs("\nExample:\n", stdout);
    g_auto(GStrv) lines = g_strsplit(command->example, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
}

/* GLib's message for an unknown option names it, and no more. */
static bool explain_option(const cli_command *command, char **arguments, const GError *cause, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    const GOptionEntry *tables[] = {command->options, shared_options};
    for (size_t t = 0; t < G_N_ELEMENTS(tables); t++)
        for (const GOptionEntry *option = tables[t]; option && option->long_name; option++)
            g_ptr_array_add(known, g_strconcat("--", option->long_name, NULL));
    g_ptr_array_add(known, NULL);
    for (char **argument = arguments; cause->code == G_OPTION_ERROR_UNKNOWN_OPTION && *argument; argument++)
        if (**argument == '-' && g_str_has_suffix(cause->message, *argument)) {
            g_autofree char *name = g_strndup(*argument, strcspn(*argument, "="));
            return text_unknown("option", name, (const char *const *)known->pdata, error);
        }
    return fail(error, ERROR_INPUT, "%c%s", g_ascii_tolower(cause->message[0]), cause->message + 1);
}

/* The option that a word such as --seed, -j or -j4 starts with, or NULL. */
static const GOptionEntry *find_option(const cli_command *command, const char *word)
{
    const GOptionEntry *tables[] = {command->options, shared_options};
    for (size_t t = 0; word[0] == '-' && word[1] && t < G_N_ELEMENTS(tables); t++)
        for (const GOptionEntry *option = tables[t]; option && option->long_name; option++)
            if (word[1] == '-' ? g_str_equal(word + 2, option->long_name) : word[1] == option->short_name)
                return option;
    return NULL;
}

/* GLib takes -j 4 and not -j4. A word that is an option's value, or follows --, stays whole. */
static GStrv detach_values(const cli_command *command, char **words)
{
    g_autoptr(GStrvBuilder) detached = g_strv_builder_new();
    bool is_value = false, are_operands = false;
    for (; *words; words++) {
        const char *word = *words;
        are_operands |= !is_value && g_str_equal(word, "--");
        const GOptionEntry *option = is_value || are_operands ? NULL : find_option(command, word);
        bool takes_value = option && option->arg != G_OPTION_ARG_NONE;
        bool attached = takes_value && word[1] != '-' && word[2];
        if (attached)
            g_strv_builder_add(detached, (char[]){'-', word[1], '\0'});
        g_strv_builder_add(detached, attached ? word + 2 : word);
        is_value = takes_value && !attached;
    }
    return g_strv_builder_end(detached);
}

/* Leaves the command's name and its operands in *arguments. */
static bool read_options(const cli_command *command, char ***arguments, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, shared_options, NULL);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    g_auto(GStrv) given = g_strdupv(*arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, arguments, &cause))
        return explain_option(command, given, cause, error);
    size_t count = g_strv_length(*arguments) - 1;
    if (!wants_help && count < command->min_operands)
        return fail(error, ERROR_INPUT, "too few arguments: assay %s %s", command->name, command->operands);
    if (!wants_help && count > command->max_operands)
        return fail(error, ERROR_INPUT, "unexpected argument '%s'", (*arguments)[command->max_operands + 1]);
    return true;
}

static cli_exit run_command(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {0};
    for (size_t i = 0; commands[i]; i++)
        names[i] = commands[i]->name;
    int index = text_choose("command", argv[0], names, error);
    if (index < 0)
        return cli_error();
    g_auto(GStrv) arguments = detach_values(commands[index], argv);
    if (!read_options(commands[index], &arguments, error))
        return cli_error();
    if (!wants_help)
        return commands[index]->run(arguments + 1, error);
    print_help(commands[index]);
    return EXIT_HELD;
}

void cli_end_if_interrupted(const char *note)
{
    if (!pool_interrupted())
        return;
    if (note)
        cli_note("%s", note);
    fflush(stdout);
    signal(pool_interrupted(), SIG_DFL);
    raise(pool_interrupted());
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
    command_line = g_string_new("assay");
    for (int i = 1; i < argc; i++) {
        g_autofree char *word = text_shell_word(argv[i]);
        g_string_append_printf(command_line, " %s", word);
    }

    cli_exit status = EXIT_HELD;
    g_autoptr(GError) error = NULL;
    wants_help = g_str_equal(argv[1], "help") || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h");
    if (g_str_equal(argv[1], "--version"))
        puts("assay " ASSAY_VERSION);
    else if (wants_help && argc == 2)
        print_overview(stdout);
    else
        status = run_command(argv + 1 + wants_help, &error);

    cli_progress(NULL);
    cli_end_if_interrupted(NULL);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_set(&error, ERROR_INPUT, "cannot write standard output: %s", g_strerror(errno));
    if (error)
        cli_note("%s", error->message);
    return (int)(error ? exit_code(error) : status);
}
