/* The way from a model's path to a session on kernels that passed their check. */
#pragma once

#include "kernel/tuning.h"
#include "model/finite.h"
#include "model/verify.h"
#include "plan/devices.h"
#include "result/reporter.h"

/* All but `path` may be zero. */
typedef struct {
    const char *path, *tokenizer;
    const char *device; /* as for devices_choose_one(); by default, the best that runs `kernels` */
    const char *limits; /* as for devices_restrict() */
    char **kernels;     /* to check, and to use in every node that they can take */
    ref_type quantize;  /* these five are as in model_options */
    model_cache cache;
    model_activations activations;
    model_overlap overlap;
    size_t batch;
    bool past_context;
    bool for_shapes; /* it will not be loaded, so it needs no tokenizer, and its architecture may be unknown */
    bool untuned, no_check;
    bool verify;
    const char *verify_from; /* a position, as it was typed; it implies `verify` */
    double
        timeout; /* seconds for which a supervised worker may be silent; 0: no limit; negative: by the model's size */
    const char *repro; /* the folder for a node that `verify` finds bad */
    const char *dump;  /* a folder for every node's outputs */
} model_setup_options;

/* Start from {0}. */
typedef struct {
    model_setup_options options;
    const reporter *out;
    model_file *file;
    tokenizer *tokenizer;
    device_set *devices;
    const dev_info *info;    /* NULL: the oracle */
    GPtrArray *by_spec;      /* for each of the options' `kernels`, an array of the kernels that it means */
    GPtrArray *replacements; /* all of those */
    tuning *tuning;
    model_plan *plan;
    GArray *uses; /* of model_use: the caller adds those of its requests */
    size_t verify_from;
    bool checked_argmax; /* as in model_options */

    /* Once it is loaded. */
    launcher *launcher;
    model_session *session;
    model_verifier verifier;
    GHashTable *searched_weights; /* by the verifier, */
    finite_flaw bad_weight;       /* and what it has found, if this has a name */
    bool told_of_barriers;        /* that dispatches no longer overlap */
    bool not_finite;              /* the logits were */
    double seconds;               /* that requests have taken */
} model_setup;

void model_setup_clear(model_setup *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model_setup, model_setup_clear)

/* Opens the files and chooses the device. */
bool model_setup_open(model_setup *m, const model_setup_options *options, const reporter *out, GError **error);

/* Plans for `context` positions (0: all the model has), of which at most `at_once` come together. */
bool model_setup_plan(model_setup *m, size_t context, size_t at_once, GError **error);

/* Says what will run, and checks the user's kernels among `uses`. It loads no driver. */
bool model_setup_admit(model_setup *m, GError **error);

/* Then this opens the device, checks the other kernels and loads the weights. */
bool model_setup_load(model_setup *m, GError **error);
void model_setup_unload(model_setup *m);

/* After requests: says once if the dispatches have stopped overlapping, and why. */
void model_setup_note_barriers(model_setup *m);
