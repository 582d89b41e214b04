/* The random operands that a shape is timed on, and the check that a kernel must pass on them first.
 *
 * The oracle is scalar, and would take minutes on a large product. Where an op falls into independent slices and is
 * that large, its operands repeat after a prime number of slices, and the oracle computes one period. The kernel still
 * runs at the whole shape, and every output is judged. */
#pragma once

#include "check/trial.h"

typedef struct proof proof;

/* The case that stands for a shape in results. */
op_case proof_case(const op_shape *shape, uint64_t seed);

/* What the oracle is left to do for a shape, in op_shape_work()'s units. */
double proof_work(const op_shape *shape);

proof *proof_new(const op_case *c, GError **error);
void proof_free(proof *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proof, proof_free)

const op_data *proof_data(const proof *p);

/* In slices of the op's `split`; 0 if nothing repeats. */
size_t proof_period(const proof *p);

/* As check_trial(). The oracle runs again only for a kernel that declares other roundings than the last. */
bool proof_check(proof *p, const kernel *k, launcher *l, check_verdict *verdict, GError **error);
