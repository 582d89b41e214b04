/* Judges each node of a running model on the inputs that the device really gave it, so that errors do not pile up. */
#pragma once

#include "judge/verdict.h"
#include "model/session.h"

typedef struct {
    uint64_t count;
    char first[160]; /* where */
} model_tally;

/* Set the first two, and give it to model_session_watch() with model_verify(). */
typedef struct {
    launcher *launcher;
    const char *repro; /* the folder for a bad node; optional */

    uint64_t passed;
    double bound_used;        /* the most, among those */
    model_tally nan, vacuous; /* not judged: the right result is not finite, or its bound is as large as it is */
    model_place place;        /* of the bad node, */
    test_verdict verdict;     /* if this is a failure, */
    size_t pos;               /* and the token of its worst element */
    bool saved;               /* in `repro` */
} model_verifier;

/* A bad node is ERROR_WRONG, which names its token, layer, op, kernel and worst element. */
model_watcher model_verify;

/* Its counts, and any bad node. */
json_t *model_verifier_json(const model_verifier *v);

/* The position of the token to which a row of a node's output belongs. */
size_t model_token_of(const model_step *step, int operand, uint64_t row);

/* Writes each node's outputs as ROOT/POSITION/INDEX-LAYER-NAME-OPERAND.npy. */
bool model_dump(const char *root, const model_step *step, GError **error);
