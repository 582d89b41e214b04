/* The layouts in which a kernel may ask for its weights. */
#include "op/contract.h"
#include "op/shape.h"
#include "support.h"

static op_extent extent_of(ref_type type, uint64_t rows, uint64_t blocks)
{
    uint64_t cols = blocks * ref_formats[type].block_values, bytes = ref_bytes(type, cols);
    return (op_extent){.type = type, .rows = rows, .cols = cols, .row_bytes = bytes, .stride_bytes = bytes};
}

static uint8_t *numbered(const op_extent *extent)
{
    uint8_t *bytes = g_malloc(extent->rows * extent->row_bytes);
    for (uint64_t i = 0; i < extent->rows * extent->row_bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    return bytes;
}

/* Of two rows of one block: the byte of the plain rows that lies at each of these places. */
static const struct {
    ref_type type;
    uint64_t at[4], from[4];
} places[] = {
    {REF_Q4_0, .at = {0, 16, 32, 35}, .from = {2, 20, 0, 19}},
    {REF_MXFP4, .at = {15, 16, 32, 33}, .from = {16, 18, 0, 17}},
    {REF_Q6_K, .at = {207, 208, 416, 419}, .from = {207, 210, 208, 419}},
    {REF_Q4_K, .at = {0, 143, 144, 287}, .from = {0, 143, 144, 287}},
};

START_TEST(split_puts_the_rests_behind_all_rows)
{
    op_extent extent = extent_of(places[_i].type, 2, 1);
    g_autofree uint8_t *plain = numbered(&extent), *binding = g_malloc(2 * extent.row_bytes);
    op_rows_scatter(OP_LAYOUT_SPLIT, &extent, plain, binding);
    for (size_t i = 0; i < G_N_ELEMENTS(places[_i].at); i++)
        ck_assert_uint_eq(binding[places[_i].at[i]], plain[places[_i].from[i]]);
}

START_TEST(a_layout_changes_the_types_that_it_says_and_is_undone)
{
    op_extent extent = extent_of(_i, 5, 3);
    for (op_layout layout = 0; layout < OP_LAYOUT_COUNT; layout++) {
        g_autofree uint8_t *plain = numbered(&extent), *rows = numbered(&extent);
        op_layout_apply(layout, &extent, rows);
        ck_assert_int_eq(memcmp(rows, plain, 5 * extent.row_bytes) == 0, op_layout_for(layout, _i) == OP_LAYOUT_PLAIN);
        op_layout_undo(layout, &extent, rows);
        ck_assert_mem_eq(rows, plain, 5 * extent.row_bytes);
    }
}

START_TEST(a_split_operand_has_no_offset_or_stride)
{
    op_contract contract = {.op = op_find("gemv_q4_0", NULL)};
    ck_assert(op_contract_set(&contract, "layout", "w:split", NULL));
    ck_assert(op_contract_set(&contract, "handles", "w_offset, w_stride", NULL));
    op_shape shape;
    ck_assert(op_shape_make(&shape, contract.op, NULL, "m=2,k=32,%s", _i ? "w_offset=1" : "w_stride=2"));
    g_autoptr(GError) error = NULL;
    ck_assert(!op_contract_accepts(&contract, &shape, &error));
    ASSERT_CONTAINS(error->message, "w is split");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, split_puts_the_rests_behind_all_rows, 0, G_N_ELEMENTS(places));
    tcase_add_loop_test(tests, a_layout_changes_the_types_that_it_says_and_is_undone, 0, REF_TYPE_COUNT);
    tcase_add_loop_test(tests, a_split_operand_has_no_offset_or_stride, 0, 2);
}
