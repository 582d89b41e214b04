/* The two other rules, on the oracle with a known blemish. */
#include "mutate/tolerance_rule.h"
#include "judge/oracle_subject.h"
#include "op/shape.h"
#include "support.h"

enum { NMSE = 1 << RULE_BACKEND_OPS, ALLCLOSE = 1 << RULE_ALLCLOSE };

/* `count` floats of the output, from `first`, are multiplied by `factor`. */
static const struct blemish {
    const char *op, *shape;
    int operand, first, count;
    float factor;
    unsigned objections;
} blemishes[] = {
    {"softmax", "rows=2,cols=4096", 1, 0, 0, 1, 0},
    {"softmax", "rows=2,cols=4096", 1, 0, 8192, 0, NMSE},       /* every value is under allclose's 1e-3 */
    {"softmax", "rows=2,cols=4096", 1, 0, 8192, 1.0009F, 0},    /* an NMSE of 8.1e-7 */
    {"softmax", "rows=2,cols=4096", 1, 0, 8192, 1.0011F, NMSE}, /* 1.2e-6 */
    {"softmax", "rows=2,cols=4096", 1, 7, 1, NAN, NMSE | ALLCLOSE},
    {"softmax", "rows=2,cols=4096", 1, 7, 1, INFINITY, NMSE | ALLCLOSE},
    {"softmax", "rows=2,cols=4096", 1, 8192 + 1023, 1, 0, NMSE}, /* the sentinel's last */
    {"softmax", "rows=2,cols=4,y_stride=6", 1, 4, 2, 0, 0},      /* between the rows */
    {"gemv_q4_0", "m=64,k=64", 2, 0, 64, 1.02F, ALLCLOSE},       /* 3.8e-4 */
    {"gemv_q4_0", "m=64,k=64", 2, 0, 64, 1.03F, NMSE | ALLCLOSE},
    {"moe_combine", "hidden=64,n_used=2,n_tokens=1", 2, 0, 64, 1.0003F, 0}, /* 9e-8 */
    {"moe_combine", "hidden=64,n_used=2,n_tokens=1", 2, 0, 64, 1.0004F, NMSE},
};

static bool run_blemished(const test_subject *self, const op_shape *shape, guarded_buffer *images, uint32_t poison,
                          GError **error)
{
    const struct blemish *b = self->self;
    bool ok = subject_of_oracle(shape->op).type->run(self, shape, images, poison, error);
    float *output = (float *)(images[b->operand].bytes + images[b->operand].bound_from);
    for (int i = b->first; i < b->first + b->count; i++)
        output[i] *= b->factor;
    return ok;
}

START_TEST(each_rule_has_its_limit)
{
    const struct blemish *b = &blemishes[_i];
    const op_def *op = op_find(b->op, NULL);
    test_subject subject = subject_of_oracle(op);
    subject.type = &(subject_type){.run = run_blemished};
    subject.self = b;
    g_autoptr(GError) error = NULL;
    op_shape shape;
    REQUIRE(op_shape_make(&shape, op, &error, "%s", b->shape), error);
    g_autoptr(op_data) data = tolerance_rule_data(&shape, 1, &error);
    unsigned objections = ~0U;
    REQUIRE(data && tolerance_rule_judge(&subject, data, NULL, &objections, &error), error);
    ck_assert_uint_eq(objections, b->objections);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, each_rule_has_its_limit, 0, G_N_ELEMENTS(blemishes));
}
