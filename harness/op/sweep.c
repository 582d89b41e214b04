#include "op/sweep.h"

#include "base/memory.h"
#include "op/data.h"
#include "op/pick.h"
#include "op/types.h"

/* The work that a case may spend, in op_shape_work()'s units: on the launches that it needs and on those that are only
 * useful if its recipe is the thorough one, and on all of them if it is not. */
static const double NEEDED_WORK = 1.5e9, USEFUL_WORK = 6e7, BRIEF_WORK = 4e6;

/* What a launch costs however small it is. */
static const double LAUNCH_WORK = 2e5;

enum { FEW_LAUNCHES = 8 };

double op_narrow_unit(ref_rounding rounding)
{
    bool narrow = rounding == REF_ROUND_TF32 || rounding == REF_ROUND_F16 || rounding == REF_ROUND_BF16;
    return narrow ? ref_rounding_unit(rounding) : 0;
}

double op_narrow_unit_inside(const op_contract *contract)
{
    double unit = 0;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (contract->op->operands[o].role != OP_IN)
            unit = MAX(unit, op_narrow_unit(contract->operand_rounding[o]));
    for (int s = 0; s < OP_MAX_SITES; s++)
        unit = MAX(unit, op_narrow_unit(contract->site_rounding[s]));
    return unit;
}

bool op_sweep_is_thorough(const op_def *op, const op_recipe *recipe)
{
    const op_recipe *first = op->recipes;
    while (first->simple)
        first++;
    return g_str_equal(first->name, recipe->name);
}

bool op_sweep_applies(const op_contract *contract, const op_shape *shape, const op_recipe *recipe, bool unproven)
{
    const op_def *op = shape->op;
    if (!op->sweep || !recipe || (op->sweep_takes && !op->sweep_takes(shape)))
        return false;
    if (op->sweep_suits)
        return op->sweep_suits(contract, shape);
    /* Whole numbers to 8 cannot tell one narrow type of input from another, and do not come through int8 exactly. */
    bool too_weak = unproven || (recipe->step == op_unit_step && !recipe->simple);
    /* A long sum's last term is lost in the rounding of a narrow output. */
    if (op_has_narrow_output(shape) && (unproven || op_sweep_is_thorough(op, recipe)))
        return true;
    return op_narrow_unit_inside(contract) > 0 || (op_contract_coarsest(contract, true) >= REF_ROUND_TF32 && too_weak);
}

bool op_sweep_generate(op_sweep *sweep, const op_data *first, GError **error)
{
    sweep->data = op_data_new(&first->shape, error);
    if (!sweep->data)
        return false;
    g_autofree char *label = g_strdup_printf("launch %zu", sweep->launch);
    rng shared = rng_stream(first->seed, "launches"), own = rng_stream(first->seed, label);
    sweep->start = rng_below(&shared, UINT32_MAX);
    sweep->recipe = first->recipe;
    sweep->r = &own;
    sweep->data->sparse.holds = true;
    /* To the op's function, an operand's narrow type is one more rounding that its values must come through. */
    const op_contract *declared = sweep->contract;
    op_contract with_types = *declared;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        with_types.operand_rounding[o] = MAX(declared->operand_rounding[o], op_given_rounding(&first->shape, o));
    sweep->contract = &with_types;
    first->shape.op->sweep(sweep);
    sweep->contract = declared;
    sweep->r = NULL;
    return true;
}

size_t op_sweep_last(const op_sweep *sweep, const op_recipe *recipe)
{
    double each = op_shape_work(&sweep->data->shape) + LAUNCH_WORK;
    bool thorough = op_sweep_is_thorough(sweep->contract->op, recipe);
    size_t needed = MIN(sweep->needed, (size_t)((thorough ? NEEDED_WORK : BRIEF_WORK) / each));
    /* A few costly launches out of very many would add little to the first. */
    if (thorough && needed < FEW_LAUNCHES && needed < sweep->needed / FEW_LAUNCHES)
        return 1;
    size_t useful = thorough ? MIN(sweep->useful, (size_t)(USEFUL_WORK / each)) : 0;
    return MAX(MAX(needed, useful), 1);
}

void op_sparsity_widen(const op_sparsity *sparse, ref_value *values, uint64_t count)
{
    for (uint64_t i = 0; sparse->holds && i < count; i++) {
        double size = MAX(fabs(values[i].value), values[i].scale) + values[i].bound;
        if (isfinite(size))
            values[i].bound += sparse->relative * size + sparse->absolute;
    }
}

uint64_t op_few_terms(double unit, double margin)
{
    uint64_t terms = 1;
    while ((double)(terms + 1) * (double)(terms + 4) * MAX(unit, 0x1p-10) * margin < 1)
        terms++;
    return terms;
}

uint64_t op_sweep_rows(op_sweep *sweep, uint64_t rows, uint64_t cols, uint64_t most)
{
    uint64_t groups = ceil_div(cols, most);
    sweep->needed = ceil_div(groups, rows);
    sweep->useful = rows > 1 && groups > 1 ? sweep->needed + groups : sweep->needed;
    return groups;
}

/* The rows first share the groups out. After that each row takes each group in turn. */
uint64_t op_sweep_group(const op_sweep *sweep, uint64_t rows, uint64_t groups, uint64_t row)
{
    uint64_t shift = sweep->launch <= sweep->needed ? sweep->launch * rows : sweep->launch;
    return (sweep->start + shift + row) % groups;
}
