/* The verdict on one case, and the three gates that look at values: bound, exact and noise. */
#pragma once

#include "op/oracle.h"
#include "report/document.h"

typedef enum {
    STATUS_PASS,
    STATUS_WRONG,
    STATUS_IMPRECISE,
    STATUS_CRASH,
    STATUS_TIMEOUT,
    STATUS_SKIP,
    CHECK_STATUS_COUNT,
} test_status;
extern const char *const status_names[];

typedef enum { GATE_NONE, GATE_INTEGRITY, GATE_BOUND, GATE_EXACT, GATE_NOISE } test_gate;
extern const char *const gate_names[];

typedef struct {
    int operand;
    uint64_t index; /* dense: row * cols + col */
    double got, expected, ulp, bound;
} verdict_element;

/* Plain data. */
typedef struct {
    test_status status;
    test_gate gate;    /* the first that failed */
    unsigned gates;    /* a bit for each gate that applied */
    char message[400]; /* why it failed or was skipped, or a gate that could not apply */
    char pattern[200]; /* where the wrong elements lie, in words */
    uint64_t elements, wrong, unwritten;
    verdict_element worst; /* the furthest off, as a share of its bound */
    double max_ulp, mean_ulp, bound_used;
    double max_error, max_bound; /* each over the RMS of the expected values */
    double noise;                /* the RMS of error / (u S), if that gate applied */
    uint64_t histogram[DOCUMENT_ULP_BINS];
    /* The share of wrong elements, from 0 to 9, in each cell of the failing output. */
    unsigned map_rows, map_cols;
    uint8_t map[DOCUMENT_MAP_ROWS][DOCUMENT_MAP_COLS];
} test_verdict;

static inline bool status_failed(test_status status)
{
    return status != STATUS_PASS && status != STATUS_SKIP;
}

/* Records a failure or a skip. The first failure stands. */
void verdict_conclude(test_verdict *verdict, test_status status, test_gate gate, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Judges dense outputs, by operand, against the oracle's. `recipe` says whether the exact and noise gates apply; with
 * NULL, as for a model's own values, only the bound does. A case whose bounds hide its signal is a skip. */
void judge_outputs(const op_data *data, const op_expected *expected, uint8_t *const *got, const op_recipe *recipe,
                   const op_contract *contract, test_verdict *verdict);

/* The verdict's fields of a JSON result: `status`, `max_ulp`, `bound_used`, `worst`, and so on. */
json_t *check_verdict_json(const test_verdict *verdict, const op_shape *shape);
