/* --model, for `bench` and `tune`. */
#pragma once

#include "cli/model.h"
#include "cli/timing.h"

typedef struct {
    char *path, *prompt, *generate, *depths, *repeats, *trace;
    gboolean argmax;
} cli_timing_model_flags;
extern cli_timing_model_flags cli_timing_model_given;

/* clang-format off */
#define CLI_TIMING_MODEL_OPTIONS(about)                                                                                \
    {"model", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.path, about, "FILE"},                               \
    {"prompt", 'p', 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.prompt,                                          \
     "The model's prompt lengths; 0 for none (default 512)", "N,..."},                                                 \
    {"generate", 'n', 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.generate,                                      \
     "Counts of tokens to decode; 0 for none (default 128)", "N,..."},                                                 \
    {"depth", 0, 0, G_OPTION_ARG_FILENAME, &cli_timing_model_given.depths,                                             \
     "Positions in the cache beforehand (default 0)", "N,..."},                                                        \
    {"argmax", 0, 0, G_OPTION_ARG_NONE, &cli_timing_model_given.argmax,                                                \
     "Read back the likeliest token, as `run -t 0` does, and not the logits", NULL},                                   \
    CLI_MODEL_PRECISION_OPTIONS
/* clang-format on */

/* Start from {0}. */
typedef struct {
    cli_model model;
    GArray *tests; /* of tokens_test */
} cli_timing_model;

void cli_timing_model_clear(cli_timing_model *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_timing_model, cli_timing_model_clear)

/* With --model, opens and plans it, and so chooses the device. Without, refuses the options that need it. */
bool cli_timing_model_open(cli_timing_model *m, bool tuned, GError **error);

/* A job for each of the model's shapes that --op leaves: the kernel that the model takes, then its rivals. With
 * `replacing`, only those that could take its place without a change of layout or precision. */
bool cli_timing_model_jobs(cli_timing_model *m, const cli_timing *t, bool replacing, GQueue *jobs, GError **error);

/* Checks the kernels, then times the tests. */
bool cli_timing_model_run(cli_timing_model *m, cli_timing *t, GError **error);
