/* The Python functions of one run, as assay/_setup.py describes them. The run and each of its workers read the same
 * description. */
#pragma once

#include "subject.h"

typedef struct {
    json_t *description; /* which owns the texts */
    const char *worker;  /* a line of sh */
    document_device host;
    interpreter python; /* that has hooks only in a worker */
    GArray *functions;  /* of python_function */
    GArray *subjects;   /* the same, as test_subject */
} function_set;

function_set *function_set_read(const char *description, GError **error);
void function_set_free(function_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(function_set, function_set_free)
