/* The end of a model's run: its notes and its document. */
#pragma once

#include "model/setup.h"

/* What a run has come to, beside its error. */
typedef struct {
    json_t *fields; /* of its result. Start from an empty object */
    bool timed_out;
} model_outcome;

/* For the process that holds the session, whether or not *error is set. It tells what the replacements and the verifier
 * did, and adds that to `fields`. A run that proved nothing gets an error. */
void model_outcome_of_session(const model_setup *m, json_t *fields, GError **error);

/* Call it whether or not *error is set. It writes the document, and returns whether the run held. */
bool model_conclude(const model_setup *m, const char *command, uint64_t seed, const model_outcome *outcome,
                    GError **error);
