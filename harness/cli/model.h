/* What the commands that run a model share: their options, and the way from a path to a checked session. */
#pragma once

#include "cli/cli.h"
#include "kernel/tuning.h"
#include "model/verify.h"
#include "report/document.h"

typedef struct {
    char *tokenizer, *quantize, *cache, *activations, *batch, *repro, *dump;
    char **kernels;
    gboolean verify, no_check, untuned;
} cli_model_flags;

extern cli_model_flags cli_model_given;

/* Entries of a command's options. */
/* clang-format off */
#define CLI_MODEL_PRECISION_OPTIONS \
    {"quantize", 0, 0, G_OPTION_ARG_FILENAME, &cli_model_given.quantize, \
     "Store every matrix but the embedding as q4_0, q8_0 or i8", "TYPE"}, \
    {"cache", 0, 0, G_OPTION_ARG_FILENAME, &cli_model_given.cache, \
     "Either f32 or f16 (default: f16 for a quantised file on a GPU, else f32)", "TYPE"}, \
    {"activations", 0, 0, G_OPTION_ARG_FILENAME, &cli_model_given.activations, \
     "Either f32 or q8 (default: q8 for a quantised file on a GPU, else f32)", "TYPE"}, \
    {"batch", 'b', 0, G_OPTION_ARG_FILENAME, &cli_model_given.batch, "The most tokens in one pass (default 512)", "N"}
#define CLI_MODEL_UNTUNED_OPTION \
    {"untuned", 0, 0, G_OPTION_ARG_NONE, &cli_model_given.untuned, "Ignore what `assay tune` has stored", NULL}
#define CLI_MODEL_OPTIONS \
    {"tokenizer", 'z', 0, G_OPTION_ARG_FILENAME, &cli_model_given.tokenizer, \
     "The vocabulary (default: the model's own, or tokenizer.bin)", "FILE"}, \
    CLI_MODEL_PRECISION_OPTIONS, \
    CLI_MODEL_UNTUNED_OPTION, \
    {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli_model_given.kernels, \
     "Check this kernel, then use it in every node that it can take; may be repeated", "NAME|FILE.ini"}, \
    {"no-check", 0, 0, G_OPTION_ARG_NONE, &cli_model_given.no_check, "Do not check the kernels first", NULL}, \
    {"verify", 0, 0, G_OPTION_ARG_NONE, &cli_model_given.verify, \
     "Judge every node as it runs, and stop at the first bad one", NULL}, \
    {"repro", 0, 0, G_OPTION_ARG_FILENAME, &cli_model_given.repro, \
     "Where --verify saves a bad node (default assay-repro)", "DIR"}, \
    {"dump", 0, 0, G_OPTION_ARG_FILENAME, &cli_model_given.dump, "Save every node's outputs as .npy", "DIR"}
/* clang-format on */

/* Start from {0}. */
typedef struct {
    model_file *file;
    tokenizer *tokenizer;
    model_options options;
    cli_device_set devices;
    const dev_info *info;    /* NULL: the oracle */
    GPtrArray *by_spec;      /* for each --kernel, an array of the kernels that it means */
    GPtrArray *replacements; /* all of those */
    tuning *tuning;
    model_plan *plan;
    GArray *uses; /* of model_use: the command adds those of its requests */
    launcher *launcher;
    model_session *session;
    model_verifier verifier;
} cli_model;

void cli_model_clear(cli_model *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_model, cli_model_clear)

/* Reads the options, opens the files and chooses the device. */
bool cli_model_open(cli_model *m, const char *path, GError **error);

/* Plans for `context` positions (0: all the model has), of which at most `at_once` come together. */
bool cli_model_plan(cli_model *m, size_t context, size_t at_once, GError **error);

/* Says what will run, checks the kernels of `uses` and loads the weights. */
bool cli_model_load(cli_model *m, GError **error);

/* After the run, whether or not *error is set: tells what the replacements and --verify did, and writes --json with
 * the fields of `figures` in its result. */
cli_exit cli_model_conclude(cli_model *m, const char *command, uint64_t seed, json_t *figures, GError **error);
