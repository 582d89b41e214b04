/* Arithmetic in MPFR: either all but exact, or f32 in one of the ways that an API allows. */
#pragma once

#include <mpfr.h>

#include "op/op.h"

typedef enum { ORDER_FORWARD, ORDER_BACKWARD, ORDER_PAIRWISE, ORDER_EIGHT_LANES, ORDER_COUNT } machine_order;

/* All zeros works in 128 bits. */
typedef struct {
    const ref_arith *arith; /* f32, whose built-in functions are as far off as this allows */
    int bits;               /* fewer than f32's 24, for a machine that must be caught */
    mpfr_rnd_t rounding;
    bool flush, fuse;
    int skew; /* functions err upward (1), downward (-1), or by turns (0) */
    machine_order order;
    unsigned form; /* each bit picks between two factorings, here or in a formula */
} machine;

enum { FORM_RECIPROCAL = 1, FORM_EXP2 = 2, FORM_SQRT = 4, FORM_REGROUP = 8, FORM_ONLINE = 16, FORM_ALL = 31 };

/* Numbers last until the next call of this. */
void machine_use(const machine *m);
bool machine_is_exact(void);
bool machine_takes(unsigned form);

typedef mpfr_srcptr num;

/* An array that lasts as long as the numbers. */
num *num_array(size_t count);

num num_of(double value);
double num_value(num a);
num num_negate(num a);
num num_max(num a, num b);
num num_add(num a, num b);
num num_subtract(num a, num b);
num num_multiply(num a, num b);
num num_divide(num a, num b);
num num_exp(num a);
num num_log(num a);
num num_rsqrt(num a);

/* The sum of a[i] * b[i], or of a[i] if `b` is NULL. */
num num_dot(size_t count, const num *a, const num *b);

/* The cosine and sine of position * base^(-2 pair / n_rot) / factor, on an exact machine. */
void num_turn(double position, double base, size_t pair, size_t n_rot, double factor, num *cos_sin);
