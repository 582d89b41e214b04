/* The further launches that a case gets when a kernel declares a rounding to tf32, f16 or bf16, or has an output of
 * such a type. A worst-case bound for such sums passes the signal after a few hundred terms, but adding 0 is exact. So
 * each launch keeps few terms alive, and together the launches move them over every position. */
#pragma once

#include "op/contract.h"

/* One launch, as op_def.sweep fills it. Launch 0 has sums that need all the declared bits. The others move the live
 * terms. */
struct op_sweep {
    const op_contract *contract;
    op_data *data;           /* all zeros at first. Its `sparse` is to be set too */
    const op_recipe *recipe; /* of the case, or NULL */
    size_t launch;
    uint64_t start; /* a random number that the launches of a case share */
    rng *r;
    /* Also to be set, from launch 1 on. After launch `needed` every position has been alive once. Those up to `useful`
     * look closer, and run only where they are cheap. */
    size_t needed, useful;
};

/* Whether a case of this recipe has further launches. `unproven` says that its own values proved nothing. */
bool op_sweep_applies(const op_contract *contract, const op_shape *shape, const op_recipe *recipe, bool unproven);

/* Fills sweep->data, for op_data_free(), with the inputs of sweep->launch of the case that `first` belongs to. */
bool op_sweep_generate(op_sweep *sweep, const op_data *first, GError **error);

/* The last launch that a case can afford, given what launch 1 said. One recipe of each op may spend much more. */
size_t op_sweep_last(const op_sweep *sweep, const op_recipe *recipe);
bool op_sweep_is_thorough(const op_def *op, const op_recipe *recipe);

/* Adds what narrow sums may cost on such inputs to the bounds that f32 sums have. */
void op_sparsity_widen(const op_sparsity *sparse, ref_value *values, uint64_t count);

/* The rest are for an op's own function. */

/* The unit of a rounding to tf32, f16 or bf16, and 0 for any other. */
double op_narrow_unit(ref_rounding rounding);

/* The largest such unit that is declared for an intermediate or an output. */
double op_narrow_unit_inside(const op_contract *contract);

/* Whole numbers up to this are exact at that unit, and in f16. */
static inline uint64_t op_exact_up_to(double unit)
{
    return (uint64_t)(2 / MAX(unit, 0x1p-10));
}

/* The most equal terms of which one is still `margin` times the error of their sum. */
uint64_t op_few_terms(double unit, double margin);

/* For an op whose every row is one sum of at most `most` live terms: column c of a row is alive if c % groups is the
 * row's op_sweep_group(). Returns `groups`, and sets the counts of launches. */
uint64_t op_sweep_rows(op_sweep *sweep, uint64_t rows, uint64_t cols, uint64_t most);
uint64_t op_sweep_group(const op_sweep *sweep, uint64_t rows, uint64_t groups, uint64_t row);
