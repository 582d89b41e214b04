/* Kernels that are broken on purpose: the f32 GEMVs of this folder, with one of their faults switched on. */
#pragma once

#include "json_fields.h"
#include "support.h"

/* Writes k.ini and its source into the scratch folder. `extra` is more lines for the manifest. */
void write_faulty_glsl(const char *fault, const char *extra);
void write_faulty_opencl(const char *fault, const char *extra);

/* Runs `assay check ARGUMENTS --json -`, which must exit with `status`. */
json_t *check_json(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

json_t *read_document(const char *path);

/* A figure of the document's summary. */
size_t summary_of(const json_t *document, const char *key);

/* The first result with that value under `key`, which must exist. */
json_t *result_with(const json_t *document, const char *key, const char *value);
