/* Takes one case through all four gates, in this process. */
#pragma once

#include "judge/judge.h"
#include "kernel/launch.h"
#include "op/data.h"

/* An operand as the kernel meets it: a guard zone, then the range to bind, which ends in another guard zone. */
typedef struct {
    uint8_t *bytes;
    uint64_t size, bound_from;
} guarded_buffer;

static inline uint8_t *guarded_row(const guarded_buffer *image, const op_extent *extent, uint64_t row)
{
    return image->bytes + image->bound_from + extent->offset_bytes + row * extent->stride_bytes;
}

/* What is on trial: a kernel on a device, the oracle itself, or a library user's callback. */
typedef struct test_subject test_subject;
struct test_subject {
    const op_contract *contract;
    const ref_arith *arith;
    uint32_t alignment; /* of `bound_from` */
    /* Runs the op on the images, by operand, and leaves in them what the kernel left. Two operands that share a
     * buffer have the same `bytes`. Scratch memory is first filled with `poison`. */
    bool (*run)(const test_subject *self, const op_shape *shape, guarded_buffer *images, uint32_t poison,
                GError **error);
    /* Optional: given a failure and fresh images, may find that the subject cannot be judged on this case. */
    void (*excuse)(const test_subject *self, const op_shape *shape, guarded_buffer *images, test_verdict *verdict);
    const void *what;
    void *where;
};

/* The kernel and the launcher must outlive the subject. */
test_subject subject_on_launcher(const kernel *k, launcher *l);

/* The oracle rounded to its outputs' types, which takes every shape of the contract's op. */
test_subject check_subject_oracle(const op_contract *contract);

/* The most bytes that guard zones add to a binding: kernel_fits()'s `slack`. */
enum { GUARD_BYTES = 1 << 16 };

typedef struct {
    unsigned repeats;            /* further runs, for races */
    const uint32_t *poison;      /* the words for the first two runs; default: a NaN, then a finite pattern */
    const op_expected *expected; /* the oracle's answer, if the caller has it; discrete results must then equal it */
    uint8_t **keep;              /* gets the first run's dense outputs, by operand, for g_free() */
} trial_options;

/* A driver's failure is a verdict of STATUS_CRASH, and a shape beyond the subject or the machine one of STATUS_SKIP.
 * Returns false only for ERROR_INPUT, such as a kernel that does not compile, and for a missing library. `recipe` and
 * `options` may be NULL. */
bool trial_run(const test_subject *subject, const op_data *data, const op_recipe *recipe, const trial_options *options,
               test_verdict *verdict, GError **error);

/* The same, on a case's own values. */
bool trial_run_case(const test_subject *subject, const op_case *c, const trial_options *options, test_verdict *verdict,
                    GError **error);

/* The host memory that a trial takes. */
double trial_footprint(const op_shape *shape);
