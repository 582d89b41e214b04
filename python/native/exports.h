/* All that assay/_library.py calls. The package carries its own copy of this library, so the two change together.
 * `description` is that of functions.h. */
#pragma once

#include "interpreter.h"

#define EXPORTED __attribute__((visibility("default")))

/* Runs `assay check` or `assay bench` on the functions, as a program's main() would. */
EXPORTED int assay_python_command(const char *description, int argc, char **argv);

/* The same, but it prints only progress, and leaves a signal to Python. It returns a JSON object with `status`,
 * `report`, `notes` and `concluded`. If that is false, the last note is the error. */
EXPORTED char *assay_python_call(const char *description, int argc, char **argv);
EXPORTED void assay_python_free(char *answer);

/* In a worker: runs the functions' cases until the run ends. */
EXPORTED bool assay_python_serve(const char *description, const interpreter_hooks *hooks);
