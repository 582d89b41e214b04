/* The result of one test: a case on a subject. docs/formats.md and docs/benchmarking.md explain each field. */
#pragma once

#include "base/codec.h"
#include "base/crash.h"
#include "device/figures.h"
#include "op/edge.h"

typedef enum {
    STATUS_PASS,
    STATUS_WRONG,
    STATUS_IMPRECISE,
    STATUS_CRASH,
    STATUS_TIMEOUT,
    STATUS_SKIP,
    STATUS_MISSING, /* a baseline names the test, and it has no result */
    STATUS_UNKNOWN, /* to this release, in a file that it reads */
} test_status;
extern const char *const status_names[];

static inline bool status_failed(test_status status)
{
    return status != STATUS_PASS && status != STATUS_SKIP;
}

typedef enum { GATE_NONE, GATE_INTEGRITY, GATE_BOUND, GATE_EXACT, GATE_NOISE } test_gate;
extern const char *const gate_names[];

/* What a baseline makes of a status. */
typedef enum {
    OUTCOME_NONE,
    OUTCOME_KNOWN,
    OUTCOME_FLAKE,
    OUTCOME_UNEXPECTED_PASS,
    OUTCOME_UNEXPECTED_SKIP,
    OUTCOME_UNEXPECTED_STATUS,
} test_outcome;
extern const char *const outcome_names[];

/* Bin 0 counts errors up to 0.5 ULP, and bin i those up to 2^(i - 1). The last has all the rest. */
enum { ULP_BINS = 16 };
enum { MAP_ROWS = 32, MAP_COLS = 64 };

typedef struct {
    char *operand; /* NULL if no element was judged */
    uint64_t index, row, col;
    double got, expected, ulp, bound;
} result_element;

/* How far the outputs are from the oracle's. */
typedef struct {
    bool judged;
    double max_ulp, bound_used;

    bool detailed;  /* the rest is left out where a kernel passed on its way to being timed */
    uint32_t gates; /* a bit for each gate that applied */
    uint64_t elements, length, histogram[ULP_BINS];
    double mean_ulp, max_error, max_bound, noise;
    result_element worst;

    uint64_t wrong; /* elements, of a failure */
    char *pattern;  /* where they lie, in words */
    GStrv map;      /* and as rows of digits */
} result_accuracy;

/* A median, and the range in which it may truly lie. It is absent unless `value` is above 0. */
typedef struct {
    double value, low, high;
} interval;

/* What a device can do at best. All are 0 if they were not measured. */
typedef struct {
    double read_gb_per_s;      /* from memory that no cache holds */
    double f32_gflop_per_s;    /* of fused multiply-adds on the general units; matrix units can do more */
    double dispatch_seconds;   /* for an empty dispatch that waits for the one before */
    double matrix_gflop_per_s; /* of cooperative matrices with f16 operands and f32 sums; 0 without them */
} ceilings;

typedef enum { CEILING_READ, CEILING_F32, CEILING_DISPATCH, CEILING_MATRIX } ceiling_kind;
extern const char *const ceiling_names[];

/* From one result to another: in its time, in its status, or in its being there at all. */
typedef enum {
    CHANGE_NONE,
    CHANGE_SAME,
    CHANGE_FASTER,
    CHANGE_SLOWER,
    CHANGE_NOISY,
    CHANGE_BROKEN,
    CHANGE_CHANGED,
    CHANGE_FIXED,
    CHANGE_NEW,
    CHANGE_GONE,
} result_change;
extern const char *const change_names[];

enum { WARN_FEW_SAMPLES = 1 << 0, WARN_NOISY = 1 << 1, WARN_DRIFT = 1 << 2, WARN_ABOVE_CEILING = 1 << 3 };
extern const char *const warning_names[];

typedef struct {
    uint64_t bytes, flops; /* the least that the op needs */
    uint64_t period;       /* of operands that repeat, or 0 */
    interval seconds, hot_seconds, cpu_seconds, yardsticks;
    double least_seconds, gb_per_s, hot_gb_per_s, gflop_per_s;
    /* On a software device: CPU time in the calmest samples, of the subject and of the yardsticks beside it,
     * which are fixed arithmetic and an empty dispatch. */
    double cpu_seconds_calm, arithmetic_cpu_time, dispatch_cpu_time;
    uint64_t samples;
    double noise, drift;
    uint32_t warnings;
    double read_share, roofline_share;
    ceiling_kind roofline;
    char *versus;   /* the first kernel of the shape, */
    interval ratio; /* and this one's time over that one's */
    bool ratio_of_cpu_time;
    result_change change;
    bool winner; /* of a tuning */
    bool kept;   /* a tuning found no winner, and stays with the settings that it started from */
} result_timing;

/* The nodes of one name and kernel, in one pass through a model. */
typedef struct {
    char *node, *op, *kernel;
    uint64_t count, bytes, flops;
    double seconds, share;
} result_node;

/* Of a test that times a whole model. */
typedef struct {
    char *name; /* NULL for any other test */
    char *weights, *cache, *activations;
    bool overlap; /* the dispatches did, to the end */
    uint64_t tokens, depth, batch, token_bytes, device_bytes;
    double tokens_per_s, mean_tokens_per_s;
    double *repeats; /* tokens a second */
    size_t n_repeats;
    result_node *profile; /* the slowest first */
    size_t n_profile;
    double profile_seconds;
} result_model;

/* It owns all that it points to. Any text but `case_id`, `op`, `kernel` and `device` may be NULL. */
typedef struct result {
    char *case_id, *op, *kernel, *kernel_hash, *device;
    char *rounds, *waives, *shape;
    bool numbered;
    size_t index;    /* in a check's plan */
    double duration; /* seconds that a check spent on it. Only a shard's document keeps it */

    test_status status;
    test_gate gate; /* the first that failed. A skip has one if it ran, and proved nothing */
    char *message;
    op_edge edge; /* at which alone it failed */
    bool warned;  /* only a strict check demands that edge, so it passed */
    bool noted;   /* a probe that is past the specification's text and within its conformance tests, so it passed */
    test_outcome outcome;
    result_accuracy accuracy;
    result_timing timing;
    result_model model;
    ceilings ceilings; /* of the test that measures them */

    /* Of a program that was only compiled. */
    char *pass;           /* of a kernel that has several */
    dev_figures *figures; /* NULL unless it compiled */

    /* Of a failure. */
    bool rerun, flaky;
    crash_phase phase; /* in which it crashed or hung */
    GStrv backtrace;
    char *replay, *condition, *repro;
    char *values;          /* of a smallest case whose values were shrunk: those that are left, in words */
    char *manifest;        /* in a repro's own document: its kernel */
    struct result *shrunk; /* the smallest failing case: its ID, status, accuracy and replay */
} test_result;

test_result *result_new(void);
test_result *result_ref(test_result *r);
void result_unref(test_result *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_result, result_unref)

/* An array that owns a reference to each of its results. */
GPtrArray *result_array_new(void);

/* For a test that ended with no output to judge. */
void result_conclude(test_result *r, test_status status, const char *message);

/* DEVICE/KERNEL/CASE, as a baseline names the test. */
char *result_test_name(const test_result *r);

/* Whether two results are of one kernel on one device. */
bool result_same_subject(const test_result *a, const test_result *b);

/* Whether it makes the exit status 1: it failed, or a baseline does not expect its status. */
bool result_fails_run(const test_result *r);

typedef struct {
    size_t pass, fail, skip;
    size_t known; /* failures that a baseline expects */
    size_t gaps;  /* of a whole check: see result_document */
} result_counts;

/* Whether a run in which nothing failed has shown enough to count as held. */
bool result_counts_suffice(result_counts counts);

void result_count(result_counts *counts, const test_result *r);

/* Results that may lie on disk. Copy the stream to go through them again. */
typedef struct {
    test_result *(*get)(void *context, size_t index); /* a new reference, or NULL for a gap */
    void *context;
    size_t count, next;
} result_stream;

result_stream result_stream_of(const GPtrArray *results);

/* A new reference, or NULL at the end. */
test_result *result_stream_next(result_stream *stream);

#define RESULT_EACH(r, stream) for (test_result * (r); ((r) = result_stream_next(&(stream))); result_unref(r))

result_counts result_stream_count(result_stream stream);
