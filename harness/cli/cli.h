/* What the commands share: options, exit codes and the choice of devices. Only this folder prints or exits. */
#pragma once

#include <stdio.h>

#include "device/device.h"

typedef enum { EXIT_HELD, EXIT_FAILED, EXIT_USAGE, EXIT_NOTHING_RAN } cli_exit;

/* A command is a file NAME.c that defines cli_NAME, and a word in meson.build. */
typedef struct cli_command {
    const char *name;
    const char *operands; /* as in the usage line: "MODEL", "OLD NEW" */
    const char *summary;  /* one line */
    const char *example;  /* lines that end its --help */
    size_t min_operands, max_operands;
    /* Its options, whose targets are the command's own static variables. Take text as G_OPTION_ARG_FILENAME, which
     * passes any bytes, and numbers as text for base/text.h, whose errors are clearer. */
    const GOptionEntry *options;
    /* An error that it sets is printed as one line, and gives the exit code of its error_code. */
    cli_exit (*run)(char **operands, GError **error);
} cli_command;

/* For `return cli_error();` once *error is set. */
static inline cli_exit cli_error(void)
{
    return EXIT_USAGE;
}

/* Every command takes --device and --json. NULL if not given. */
extern char *cli_device_option, *cli_json_option;

/* The status of a run with these counts of cases. */
static inline cli_exit cli_outcome(size_t failed, size_t held)
{
    return failed ? EXIT_FAILED : held ? EXIT_HELD : EXIT_NOTHING_RAN;
}

/* If SIGINT or SIGTERM has ended a pool of workers, prints `note` unless it is NULL, and dies of that signal. */
void cli_end_if_interrupted(const char *note);

/* The command line as given, quoted for a shell. */
const char *cli_command_line(void);

/* Where results for people go: standard output, or nowhere (a sink) under `--json -`. */
FILE *cli_out(void);

/* A file's contents, as file_read() gives them. "-" is standard input. */
char *cli_read_input(const char *path, size_t *size, GError **error);

/* One line on standard error: "assay: ...". */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Shows a line of progress if standard error is a terminal. NULL wipes it, as one must before printing. */
void cli_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct {
    dev_info devices[DEV_MAX_DEVICES];
    size_t count;
    bool cpu;                         /* the oracle was asked for */
    char missing[DEV_API_COUNT][400]; /* why an API that was searched has no device */
} cli_device_set;

/* What --device means. Without it: all devices if `all`, else the best one. Drivers are loaded in child processes
 * alone, so the caller may still fork workers. A device that is named and missing, or none at all, is
 * ERROR_NO_DEVICE. */
bool cli_choose_devices(cli_device_set *chosen, bool all, GError **error);

/* For a command that runs on one device: fails if --device means several, except that an API's name means its best. */
bool cli_choose_device(cli_device_set *chosen, GError **error);

/* --jobs and --timeout of a command that runs cases in workers. An option that is NULL leaves its value as it is. */
bool cli_read_workers(const char *jobs_option, const char *timeout_option, unsigned *jobs, double *timeout,
                      GError **error);

/* --seed: a number, or "random", whose choice is printed. NULL gives the fixed default. */
bool cli_read_seed(const char *text, uint64_t *seed, GError **error);
