/* The end of a model's run: its notes and its document. */
#pragma once

#include "model/setup.h"

/* Call it whether or not *error is set. It tells what the replacements and the verifier did, and writes the document,
 * with the fields of `figures` in its result. It takes `figures`, and returns whether the run held. */
bool model_conclude(const model_setup *m, const char *command, uint64_t seed, json_t *figures, GError **error);
