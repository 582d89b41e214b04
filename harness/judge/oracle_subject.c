#include "judge/oracle_subject.h"

#include "base/memory.h"
#include "op/data.h"
#include "op/oracle.h"
#include "op/shape.h"

static char *replay(const test_subject *s G_GNUC_UNUSED, const char *case_id, bool strict)
{
    return g_strdup_printf("assay check --device cpu --case %s%s", case_id, strict ? " --strict" : "");
}

static bool run(const test_subject *s G_GNUC_UNUSED, const op_shape *shape, guarded_buffer *buffers,
                uint32_t poison G_GNUC_UNUSED, GError **error)
{
    g_autoptr(op_data) data = op_data_new(shape, error);
    if (!data)
        return false;
    int count = (int)op_count_operands(shape->op);
    for (int o = 0; o < count; o++) {
        const op_extent *extent = &data->extent[o];
        if (data->bytes[o]) {
            op_rows_gather(extent, buffers[o].bytes + buffers[o].bound_from, data->bytes[o]);
        } else if (shape->op->operands[o].role != OP_IN) {
            data->bytes[o] = memory_new(extent->rows, extent->row_bytes, "an output", error);
            if (!data->bytes[o])
                return false;
        }
    }
    if (!op_execute(data, data->bytes, error))
        return false;
    for (int o = 0; o < count; o++)
        if (shape->op->operands[o].role != OP_IN)
            op_rows_scatter(OP_LAYOUT_PLAIN, &data->extent[o], data->bytes[o],
                            buffers[o].bytes + buffers[o].bound_from);
    return true;
}

/* Like the ops, their contracts last as long as the program. */
static const op_contract *contract_of(const op_def *op)
{
    static GHashTable *by_op;
    if (!by_op)
        by_op = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_op, op)) {
        op_contract contract = {.op = op,
                                .named = op_all_variables(op) | op_type_variables(op),
                                .named_types = ~(uint32_t)OP_NEWER_WEIGHT_TYPES,
                                .handled_types = OP_NEWER_WEIGHT_TYPES};
        g_hash_table_insert(by_op, (void *)op, g_memdup2(&contract, sizeof contract));
    }
    return g_hash_table_lookup(by_op, op);
}

test_subject subject_of_oracle(const op_def *op)
{
    static const subject_type type = {.replay = replay, .run = run};
    return (test_subject){
        .type = &type,
        .name = "oracle",
        .contract = contract_of(op),
        .arith = &ref_arith_opencl,
        .device = document_device_of(NULL),
    };
}
