/* The JSON document that every command writes: `format`, `command`, `seed`, `devices`, `results` and `summary`. */
#pragma once

#include <jansson.h>

#include "kernel/kernel.h"

enum { DOCUMENT_FORMAT = 1 };

/* A result's `ulp_histogram` and `map`. Bin 0 counts errors up to 0.5 ULP, and bin i those up to 2^(i - 1); the last
 * has all the rest. */
enum { DOCUMENT_ULP_BINS = 16, DOCUMENT_MAP_ROWS = 32, DOCUMENT_MAP_COLS = 64 };

/* A string from any bytes, and a number from any double: NaN and the infinities become "nan", "inf" and "-inf". */
json_t *document_text(const char *text);
json_t *document_number(double number);

/* A field, or "" and NaN if it is absent. */
const char *document_get_text(const json_t *object, const char *key);
double document_get_number(const json_t *object, const char *key);

/* An entry of `devices`; with NULL, the oracle's, whose id is "cpu". */
json_t *document_device(const dev_info *device);

/* The start of a result: `case`, `op`, `kernel`, `kernel_hash`, `device` and, if any, `rounds`. A NULL kernel or
 * device is the oracle. */
json_t *document_result(const char *case_id, const op_def *op, const kernel *k, const dev_info *device);

/* A document with no device and no result yet. It also has `version`, `command_line` and `date`. */
json_t *document_new(const char *command, const char *command_line, uint64_t seed);

/* DEVICE/KERNEL/CASE, as baselines and JUnit files name a result. */
char *document_test_name(const json_t *result);

/* Results that may lie on disk. Copy it to go through them again. */
typedef struct {
    json_t *(*get)(void *context, size_t index); /* a new reference, or NULL for a gap */
    void *context;
    size_t count, next;
} document_results;

document_results document_results_of(json_t *array);

/* The next result, or NULL. It has the form of document_write()'s `more`. */
json_t *document_next(void *results);

/* Whether a result's status is neither a pass nor a skip. */
bool document_has_failed(const json_t *result);

/* Whether a result makes the exit status 1: it failed, or its `outcome` under a baseline is unexpected. */
bool document_fails_run(const json_t *result);

typedef struct {
    size_t pass, fail, skip;
    size_t known; /* failures that a baseline expects */
} document_summary;

void document_count(document_summary *summary, const json_t *result);

/* Writes a document, one result a line, with its `summary` counted from their `status`. If `more` is not NULL, it
 * is called for further results until it gives NULL, so that they need never all be in memory. "-" is standard
 * output. */
bool document_write(const json_t *document, json_t *(*more)(void *context), void *context, const char *path,
                    GError **error);

/* Refuses what is not a document of a known format, with ERROR_INPUT. */
json_t *document_read(const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
