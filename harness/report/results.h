/* Documents of `check` and `bench`, as other commands read them. */
#pragma once

#include "report/document.h"

typedef enum { RESULTS_OTHER, RESULTS_CHECKED, RESULTS_TIMED } results_kind;

results_kind results_kind_of(const json_t *document);

/* As document_read(), but refuses RESULTS_OTHER. */
json_t *results_read(const char *path, GError **error);

/* The entry of a document's `devices` that a result names, or NULL. */
const json_t *results_device(const json_t *document, const json_t *result);

/* Whether two such entries have the same API, name and driver. */
bool results_same_device(const json_t *a, const json_t *b);
