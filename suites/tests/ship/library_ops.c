/* Callbacks with narrow operands, for an op that the user has composed: in this process and in spawned workers. */
#include <unistd.h>

#include "api/assay.h"
#include "json_fields.h"
#include "reference/format.h"
#include "support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(assay_session, assay_free)

#define OP_VARIABLE "TEST_COMPOSED_OP"

static ref_type type_of(const assay_operand *operand)
{
    if (g_str_equal(operand->type, "f32"))
        return REF_F32;
    return g_str_equal(operand->type, "f16") ? REF_F16 : REF_BF16;
}

/* With a `user`, it takes every narrow input for an f16. */
static assay_status subtract(assay_call *call, void *user)
{
    assay_operand a = assay_get_operand(call, "a"), b = assay_get_operand(call, "b"), y = assay_get_operand(call, "y");
    for (size_t i = 0; i < y.rows * y.cols; i++) {
        float first = (float)ref_load(user ? REF_F16 : type_of(&a), a.data, i);
        ref_store(type_of(&y), y.data, i, first - (float)ref_load(type_of(&b), b.data, i));
    }
    return ASSAY_HELD;
}

static assay_session *engine(void)
{
    static const char TYPES[] = "types = a:f16|bf16, y:f16";
    assay_session *session = assay_new("a test");
    assay_register(session, g_getenv(OP_VARIABLE), "sound", TYPES, subtract, NULL);
    assay_register(session, g_getenv(OP_VARIABLE), "confused", TYPES, subtract, session);
    return session;
}

/* This program is its own worker. */
__attribute__((constructor)) static void serve_if_spawned(void)
{
    g_autoptr(assay_session) session = engine();
    if (assay_serve(session))
        _exit(0);
}

static assay_session *start(bool spawns)
{
    const char *op = "[operands]\na = in\nb = in\ny = out\n[steps]\nminus = negate(b)\ny = add(a, minus)\n";
    g_setenv(OP_VARIABLE, test_write("subtract.ini", op), true);
    assay_session *session = engine();
    assay_set(session, "worker", spawns ? "/proc/$PPID/exe" : NULL);
    assay_set(session, "json", test_scratch("out.json"));
    return session;
}

START_TEST(each_declared_type_is_checked)
{
    g_autoptr(assay_session) session = start(_i);
    assay_set(session, "cases", "12");
    assay_status status = assay_check(session);
    const char *text = assay_report(session);
    ck_assert_msg(status == ASSAY_FAILED, "%s", text);
    ck_assert_msg(g_regex_match_simple("subtract +sound +12 +0 +0", text, 0, 0), "%s", text);
    ck_assert_msg(g_regex_match_simple("subtract +confused +[1-9]\\d* +[1-9]", text, 0, 0), "%s", text);
    ASSERT_CONTAINS(text, "smallest  subtract:rows=1:cols=1:a_type=bf16:y_type=f16:");
}

START_TEST(narrow_operands_are_timed_at_their_own_size)
{
    g_autoptr(assay_session) session = start(_i);
    assay_set(session, "shape", "rows=3,cols=333,a_type=bf16");
    assay_set(session, "time", "0.01");
    assay_status status = assay_bench(session);
    ck_assert_msg(status == ASSAY_FAILED, "%s", assay_report(session));
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) document = document_read_json(test_scratch("out.json"), &error);
    REQUIRE(document, error);
    const json_t *results = json_object_get(document, "results"), *sound = json_array_get(results, 0);
    ck_assert(json_number(sound, "seconds") > 0);
    ck_assert_double_eq(json_number(sound, "bytes"), (2 + 4 + 2) * 3 * 333);
    ck_assert_str_eq(json_text(json_array_get(results, 1), "status"), "wrong");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, each_declared_type_is_checked, 0, 2);
    tcase_add_loop_test(tests, narrow_operands_are_timed_at_their_own_size, 0, 2);
}
