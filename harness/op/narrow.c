#include "op/narrow.h"

#include <string.h>

#include "op/data.h"
#include "op/oracle.h"
#include "op/pick.h"
#include "op/shape.h"

/* Binary exponents. Values fit f16 if the largest lies from LOW to HIGH, and most are within SPAN octaves of it. Wider
 * ones are squeezed into -SQUEEZED to SQUEEZED. */
enum { LOW = -8, HIGH = 14, SPAN = 26, SQUEEZED = 12 };

/* Outputs are raised if none reaches FAINT, and lowered to LOWERED if one in OVERFLOWS passes HIGH. */
enum { FAINT = -12, LOWERED = 12, OVERFLOWS = 16, ROUNDS = 3, THINNINGS = 8 };

/* A row's values lie at least this many steps of their type apart, unless they are all equal. */
static const double LEAST_SPREAD = 4;

/* Beyond this, the oracle is not asked about the usual recipe, whose outputs are moderate. */
static const double AFFORDABLE_WORK = 2e7;

/* The finite values that are not 0, counted by their binary exponent. */
enum { EXPONENTS = 400, BIAS = EXPONENTS / 2 };
typedef struct {
    uint64_t count, at[EXPONENTS];
    double sum; /* of their magnitudes */
} census;

static bool has_exponent(double value)
{
    return isfinite(value) && value != 0;
}

static void census_add(census *c, double value)
{
    if (!has_exponent(value))
        return;
    c->at[CLAMP(ilogb(value) + BIAS, 0, EXPONENTS - 1)]++;
    c->count++;
    c->sum += fabs(value);
}

/* The exponent of the value that has `rank` larger ones above it, or 0 if there is none. */
static int exponent_at(const census *c, uint64_t rank)
{
    uint64_t seen = 0;
    for (int e = EXPONENTS - 1; e >= 0; e--) {
        seen += c->at[e];
        if (seen > rank)
            return e - BIAS;
    }
    return 0;
}

/* An operand's floating-point numbers: its values, or the scales of its blocks. */
typedef struct {
    uint8_t *bytes;
    const ref_format *format;
    ref_type type;
    uint64_t count;
} numbers;

static numbers numbers_of(const op_data *data, int operand)
{
    ref_type type = data->extent[operand].type;
    numbers n = {.bytes = data->bytes[operand], .format = &ref_formats[type], .type = type};
    if (n.bytes && n.format->n_scales) {
        n.type = n.format->scale_type;
        n.count = op_data_count(data, operand) / n.format->block_values * n.format->n_scales;
    } else if (n.bytes && OP_FLOAT_TYPES >> type & 1) {
        n.count = op_data_count(data, operand);
    }
    return n;
}

static uint8_t *number_at(const numbers *n, uint64_t i)
{
    size_t each = MAX(n->format->n_scales, 1);
    return n->bytes + i / each * n->format->block_bytes + n->format->scale_at[i % each];
}

static census census_of(const numbers *n)
{
    census c = {0};
    for (uint64_t i = 0; i < n->count; i++)
        census_add(&c, ref_load(n->type, number_at(n, i), 0));
    return c;
}

static void scale(const numbers *n, int octaves)
{
    for (uint64_t i = 0; octaves && i < n->count; i++)
        ref_store(n->type, number_at(n, i), 0, ldexp(ref_load(n->type, number_at(n, i), 0), octaves));
}

/* Moves the exponents closer together if they span more than f16's do. */
static void squeeze(const numbers *n)
{
    census c = census_of(n);
    int high = exponent_at(&c, 0), low = exponent_at(&c, c.count - 1 - c.count / 16);
    int new_high = CLAMP(high, 0, SQUEEZED), new_low = CLAMP(low, -SQUEEZED, 0);
    for (uint64_t i = 0; high - low > SPAN && i < n->count; i++) {
        double value = ref_load(n->type, number_at(n, i), 0);
        if (!has_exponent(value))
            continue;
        int exponent = new_high - (high - ilogb(value)) * (new_high - new_low) / (high - low);
        ref_store(n->type, number_at(n, i), 0, ldexp(value, exponent - ilogb(value)));
    }
}

/* The octaves by which to scale numbers so that the largest suits f16. */
static int shift_into_range(const numbers *n)
{
    census c = census_of(n);
    int largest = exponent_at(&c, 0);
    return CLAMP(largest, LOW, HIGH) - largest;
}

/* A mask and a table mean what they hold, so they are only rounded. So are weights, until nothing else helps. */
static bool is_literal(const op_operand *operand)
{
    return operand->dispensable || g_str_equal(operand->name, "mask");
}

static bool is_free(const op_operand *operand)
{
    return !is_literal(operand) && !operand->packed;
}

static bool is_f16_output(const op_data *data, int operand)
{
    return data->shape.op->operands[operand].role != OP_IN && data->extent[operand].type == REF_F16;
}

static bool has_f16_output(const op_data *data)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (is_f16_output(data, o))
            return true;
    return false;
}

/* Values that were drawn close together would all become one. Their distances from the row's largest magnitude grow. */
static void spread_row(op_data *data, int operand, uint64_t row, ref_type type)
{
    uint64_t cols = data->extent[operand].cols;
    double least = INFINITY, most = -INFINITY;
    for (uint64_t i = row * cols; i < (row + 1) * cols; i++) {
        double value = op_data_get(data, operand, i);
        least = isfinite(value) ? MIN(least, value) : least;
        most = isfinite(value) ? MAX(most, value) : most;
    }
    double anchor = most > -least ? most : least, factor = LEAST_SPREAD * ref_spacing(type, anchor) / (most - least);
    for (uint64_t i = row * cols; most > least && factor > 1 && i < (row + 1) * cols; i++)
        op_data_set(data, operand, i, anchor + (op_data_get(data, operand, i) - anchor) * factor);
}

/* `wide` has the operand in f32, and `data` is to get it. */
static void narrow_operand(op_data *wide, op_data *data, int operand)
{
    ref_type type = data->extent[operand].type;
    numbers n = numbers_of(wide, operand);
    if (is_free(&data->shape.op->operands[operand])) {
        if (type == REF_F16 || has_f16_output(data))
            squeeze(&n);
        if (type == REF_F16)
            scale(&n, shift_into_range(&n));
        for (uint64_t row = 0; type != REF_F32 && !data->recipe->step && row < data->extent[operand].rows; row++)
            spread_row(wide, operand, row, type);
    }
    for (uint64_t i = 0; i < n.count; i++) {
        double value = op_data_get(wide, operand, i);
        if (type == REF_F16 && isfinite(value))
            value = CLAMP(value, -OP_LARGEST_F16, OP_LARGEST_F16);
        /* A kernel may flush such an input, which would count as noise. */
        bool is_flushed = type == REF_F16 && data->recipe->noise && fabs(value) < OP_LEAST_NORMAL_F16;
        op_data_set(data, operand, i, is_flushed ? 0 : value);
    }
}

op_data *op_narrow_inputs(const op_data *plain, const op_shape *shape, GError **error)
{
    op_shape all_f32 = *shape;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (op_has_type_variable(shape->op, o))
            op_shape_set(&all_f32, OP_TYPE_OF(o), REF_F32);
    g_autoptr(op_data) wide = op_data_new(&all_f32, error), data = wide ? op_data_new(shape, error) : NULL;
    if (!data)
        return NULL;
    data->seed = plain->seed;
    data->recipe = plain->recipe;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (data->bytes[o] && op_has_type_variable(shape->op, o)) {
            for (uint64_t i = 0; i < op_data_count(data, o); i++)
                op_data_set(wide, o, i, op_data_get(plain, o, i));
            narrow_operand(wide, data, o);
        } else if (data->bytes[o]) {
            memcpy(data->bytes[o], plain->bytes[o], data->extent[o].rows * data->extent[o].row_bytes);
        }
    }
    return g_steal_pointer(&data);
}

/* How the worst f16 output fits: the octaves by which it should move, and the sum of its magnitudes. */
typedef struct {
    int operand, octaves;
    double sum[OP_MAX_OPERANDS];
} misfit;

static bool measure(const op_data *data, misfit *m, GError **error)
{
    g_autoptr(op_expected) expected = op_oracle(data, &ref_arith_opencl, NULL, NULL, error);
    *m = (misfit){0};
    for (int o = 0; expected && o < OP_MAX_OPERANDS; o++) {
        if (!expected->out[o] || !is_f16_output(data, o))
            continue;
        census c = {0};
        for (uint64_t i = 0; i < op_data_count(data, o); i++)
            census_add(&c, expected->out[o][i].value);
        int largest = exponent_at(&c, 0), usual = exponent_at(&c, c.count / OVERFLOWS);
        int octaves = usual > HIGH ? LOWERED - usual : largest < FAINT ? -largest : 0;
        m->sum[o] = c.sum;
        if (abs(octaves) > abs(m->octaves)) {
            m->operand = o;
            m->octaves = octaves;
        }
    }
    return expected != NULL;
}

/* Scales one input, and keeps that if the output follows it at least half of the way. */
static bool try_input(op_data *data, int operand, misfit *m, GError **error)
{
    numbers n = numbers_of(data, operand);
    census c = census_of(&n);
    int largest = exponent_at(&c, 0), limit = n.type == REF_F16 ? HIGH : 60;
    int octaves = CLAMP(m->octaves, MIN((n.type == REF_F16 ? LOW : -60) - largest, 0), MAX(limit - largest, 0));
    if (!octaves || !c.count)
        return true;
    uint64_t size = data->extent[operand].rows * data->extent[operand].row_bytes;
    g_autofree uint8_t *before = g_memdup2(n.bytes, size);
    scale(&n, octaves);
    misfit now;
    if (!measure(data, &now, error))
        return false;
    double moved = now.sum[m->operand] / m->sum[m->operand];
    if (octaves > 0 ? moved * moved > ldexp(1.5, octaves) : moved * moved < ldexp(0.75, octaves))
        *m = now;
    else
        memcpy(n.bytes, before, size);
    return true;
}

/* An exact recipe must keep its step, so its sums get fewer terms instead of smaller ones. */
static bool thin_sums(op_data *data, misfit *m, GError **error)
{
    const op_def *op = data->shape.op;
    int o = 0, count = (int)op_count_operands(op);
    while (o < count &&
           !(data->bytes[o] && is_free(&op->operands[o]) && data->extent[o].cols == op_shape_length(&data->shape)))
        o++;
    rng r = rng_stream(data->seed, "thin");
    for (int round = 0; o < count && m->octaves < 0 && round < THINNINGS; round++) {
        for (uint64_t i = 0; i < op_data_count(data, o); i++)
            if (rng_below(&r, 4))
                op_data_set(data, o, i, 0);
        if (!measure(data, m, error))
            return false;
    }
    return true;
}

bool op_fit_outputs(op_data *data, GError **error)
{
    const op_def *op = data->shape.op;
    bool is_usual = data->recipe == &op->recipes[op_usual_recipe(op)] || data->recipe->tiled;
    if (!has_f16_output(data) || (data->recipe->step && data->recipe->simple) ||
        (is_usual && op_shape_work(&data->shape) > AFFORDABLE_WORK))
        return true;
    misfit m;
    bool ok = measure(data, &m, error);
    if (data->recipe->step)
        return ok && thin_sums(data, &m, error);
    /* No single term of a sum can bring it into range, so all inputs first move there. */
    if (ok && m.octaves < 0) {
        for (int o = 0; o < (int)op_count_operands(op); o++) {
            numbers n = numbers_of(data, o);
            scale(&n, is_free(&op->operands[o]) ? MIN(shift_into_range(&n), 0) : 0);
        }
        ok = measure(data, &m, error);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int o = (int)op_count_operands(op) - 1; ok && m.octaves && o >= 0; o--)
            if (round ? !is_literal(&op->operands[o]) : is_free(&op->operands[o]))
                ok = try_input(data, o, &m, error);
    return ok;
}
