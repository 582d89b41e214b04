/* What `bench` and `tune` share: options, the device, and results on their way out. */
#pragma once

#include "bench/job_list.h"
#include "cli/cli.h"
#include "report/text_table.h"

typedef struct {
    char **ops, **kernels, **shapes;
    char *time, *timeout, *seed, *csv;
} cli_timing_flags;
extern cli_timing_flags cli_timing_given;

/* clang-format off */
#define CLI_TIMING_OPTIONS(time_default)                                                                               \
    {"op", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli_timing_given.ops, "An op; may be repeated", "OP"},                  \
    {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli_timing_given.kernels,                                           \
     "A built-in kernel or a manifest, then :SETTING=VALUE; may be repeated", "NAME|FILE.ini"},                        \
    {"shape", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli_timing_given.shapes,                                             \
     "A shape or a sweep, as in m=1024..8192*2,k=64..256+64|4096; may be repeated", "SHAPE"},                          \
    {"time", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_given.time,                                                      \
     "The most to spend sampling a kernel at a shape (default " G_STRINGIFY(time_default) ")", "SECONDS"},             \
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_given.timeout,                                                \
     "When to give a shape up as hung (default 300, and more with a long --time)", "SECONDS"},                         \
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_given.seed, "Of the operands' values", "N|random"},              \
    {"csv", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_given.csv, "Write the results as CSV; - is standard output", "FILE"}
/* clang-format on */

typedef struct {
    dev_info device;
    tuning *tuning;
    agenda agenda;
    GQueue jobs;
    bench_runner runner; /* all but `done`; its context is this */
    json_t *document;
    size_t shown; /* how many of its results have been printed */
    void *command;
} cli_timing;

/* Fails for NULL, which stands for the oracle. */
bool cli_timing_is_device(const dev_info *device, GError **error);

/* Reads the options, and chooses the device if `device` is NULL. */
bool cli_timing_start(cli_timing *t, const char *command, double default_time, const dev_info *device, GError **error);
void cli_timing_clear(cli_timing *t);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_timing, cli_timing_clear)

/* For people: nothing if standard output takes JSON or CSV. */
void cli_timing_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_timing_print_table(const text_table *t);

json_t *cli_timing_results(const cli_timing *t);

/* Gives a job's results their `replay` if they failed, and their `change` if they were timed against another. */
void cli_timing_annotate(const cli_timing *t, const bench_job *job, json_t *results);

/* Prints the results that have not been. */
void cli_timing_show(cli_timing *t);

/* Shows the rest, writes the files, and gives the exit code. */
cli_exit cli_timing_finish(cli_timing *t, GError **error);
