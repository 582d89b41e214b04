/* A few rows of a matrix, side by side in SIMD lanes. Each lane adds its row's terms in the order and with the
 * roundings of ref_add_factored(), so a sum has the bits that the scalar references give it. */
#pragma once

#include "reference/bound.h"

enum { PANEL_ROWS = 8, PANEL_COLS = 32 };

typedef struct {
    _Alignas(32) double value[PANEL_COLS][PANEL_ROWS];
    double size[PANEL_COLS][PANEL_ROWS];  /* as any legal factoring sees the value */
    double bound[PANEL_COLS][PANEL_ROWS]; /* unset unless `bounded` */
    double largest[PANEL_ROWS];           /* size */
    size_t cols;
    bool bounded;
    bool second_factor; /* its values are `b` of ref_add_factored(), not `a` */
} ref_panel;

/* What a panel's rows are multiplied by. */
typedef struct {
    const ref_value *values;
    size_t count;
    double largest;
    bool bounded;
} ref_panel_vector;

/* The fields of a ref_sum, for each row. Start from {0}. */
typedef struct {
    _Alignas(32) double value[PANEL_ROWS];
    double magnitude[PANEL_ROWS], inherited[PANEL_ROWS], gain[PANEL_ROWS];
} ref_panel_sums;

/* Whether panels can make sums of this declared precision. */
static inline bool ref_panel_can_sum(ref_rounding sums)
{
    return sums == REF_ROUND_NONE || sums == REF_ROUND_F32 || sums == REF_ROUND_TRUNCATED;
}

ref_panel_vector ref_panel_vector_of(const ref_value *values, size_t count);

/* Completes a panel whose first `cols` columns are filled, or cuts a complete one down to them. */
void ref_panel_close(ref_panel *p, size_t cols);

/* Adds the panel's products with `x`, from its value `first` on. */
void ref_panel_add(const ref_panel *p, const ref_panel_vector *x, size_t first, ref_panel_sums *sums);

/* A row's result, once all of `x` has been added. */
ref_value ref_panel_total(const ref_arith *arith, ref_rounding rounding, const ref_panel_sums *sums, size_t row,
                          const ref_panel_vector *x);

/* Each row's product with a block of whole numbers, as ref_gemv_q8() takes it. The panel need not be closed. */
void ref_panel_dot_q8(const ref_panel *p, const ref_value *q, ref_value dots[PANEL_ROWS]);
