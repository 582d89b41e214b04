#include "bench/speed_limit.h"

#include "bench/sampler.h"
#include "op/shape.h"

/* The f32 margin leaves room for an f32 product that is put together from narrower ones on matrix units. */
static const double READ_MARGIN = 4, F32_MARGIN = 16;

enum { HOST_TRIES = 2 };

/* A mask or a partial form may let a kernel leave most of its operands alone. */
static bool may_leave_work_out(const op_shape *shape)
{
    for (int v = 0; v < (int)op_count_variables(shape->op); v++) {
        op_variable_kind kind = op_kind_of(shape->op, v);
        if (shape->given >> v & 1 && op_is_optional(shape->op, v) && (kind == OP_SIZE || kind == OP_CHOICE))
            return true;
    }
    return false;
}

/* Writes may be compressed or stay in a cache, and a kernel that works in place need not touch what stays the same. */
static double bytes_to_read(const op_contract *contract, const op_shape *shape)
{
    double bytes = 0;
    for (int o = 0; o < (int)op_count_operands(shape->op); o++) {
        const op_operand *operand = &shape->op->operands[o];
        op_extent extent = op_shape_extent(shape, o);
        bool in_place = memchr(contract->in_place, o + 1, sizeof contract->in_place);
        if (operand->role == OP_IN && !operand->dispensable && !in_place)
            bytes += (double)extent.rows * (double)extent.row_bytes;
    }
    return MIN(bytes, op_shape_bytes(shape));
}

static bool computes_in_f32(const test_subject *s, const op_shape *shape)
{
    for (int o = 0; o < (int)op_count_operands(shape->op); o++)
        if (op_shape_extent(shape, o).type == REF_I8)
            return false;
    return s->kernel && !(s->kernel->features & (DEV_INTEGER_DOT | DEV_COOPERATIVE_MATRIX)) &&
           !op_contract_coarsest(s->contract, true) && !op_contract_coarsest(s->contract, false);
}

static void hold_to(double ceiling, double margin, double rate, const char *name, const char *unit,
                    test_verdict *verdict)
{
    if (ceiling > 0 && rate > margin * ceiling)
        verdict_conclude(verdict, STATUS_WRONG, GATE_NONE,
                         "its timed launches cannot have done their work: %.0f %s is %.0f times the %s ceiling", rate,
                         unit, rate / ceiling, name);
}

bool speed_limit_broken(const ceilings *best, const test_subject *s, const op_shape *shape, double seconds,
                        test_verdict *verdict)
{
    *verdict = (test_verdict){0};
    if (may_leave_work_out(shape))
        return false;
    hold_to(best->read_gb_per_s, READ_MARGIN, bytes_to_read(s->contract, shape) / seconds / 1e9, "read", "GB/s",
            verdict);
    if (computes_in_f32(s, shape))
        hold_to(best->f32_gflop_per_s, F32_MARGIN, op_shape_flops(shape) / seconds / 1e9, "f32", "GFLOP/s", verdict);
    return status_failed(verdict->status);
}

bool speed_limit_of_host(workload *flush, double *gb_per_s, GError **error)
{
    *gb_per_s = 0;
    for (int i = 0; i < HOST_TRIES; i++) {
        workload_time start = workload_now();
        if (!flush->run(flush, (workload_batch){.runs = 1, .copies = 1}, &(workload_time){0}, error))
            return false;
        workload_time spent = workload_since(start);
        double one_core = COLD_BYTES / MIN(spent.seconds, spent.cpu_seconds) / 1e9;
        *gb_per_s = MAX(*gb_per_s, one_core * g_get_num_processors());
    }
    return true;
}
