/* Workers: what becomes of a task, and of a leak. */
#include <signal.h>
#include <unistd.h>

#include "plan/pool.h"
#include "support.h"

static json_t *work(void *context G_GNUC_UNUSED, const json_t *task, GError **error)
{
    const char *wish = json_string_value(json_array_get(task, 0));
    if (g_str_equal(wish, "refuse"))
        return fail_null(error, ERROR_UNSUPPORTED, "not this one");
    if (g_str_equal(wish, "die"))
        raise(SIGKILL);
    if (g_str_equal(wish, "hang"))
        pause();
    /* Many blocks, since a stale register may still point to one. */
    for (int i = 0; g_str_equal(wish, "leak") && i < 100; i++)
        memset(g_malloc(1000), i, 1000);
    return json_integer(getpid());
}

static pool_reply ask(pool *p, const char *wish)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) task = json_pack("[s]", wish);
    REQUIRE(pool_send(p, 0, task, &error), error);
    pool_reply reply;
    ck_assert(pool_wait(p, &reply));
    return reply;
}

static const struct {
    const char *wish;
    pool_outcome outcome;
    error_code code;
    const char *message;
    bool survives;
} mishaps[] = {
    {"refuse", POOL_ANSWERED, ERROR_UNSUPPORTED, "not this one", true},
    {"die", POOL_CRASHED, ERROR_DEVICE, "died of signal 9"},
    {"hang", POOL_TIMED_OUT, ERROR_DEVICE, "no answer within 2 s"},
};

START_TEST(the_pool_carries_a_tasks_error_and_serves_the_next)
{
    pool *p = pool_new((pool_options){.jobs = 1, .timeout = 2}, (pool_service){.work = work});
    g_auto(pool_reply) before = ask(p, "answer");
    g_auto(pool_reply) reply = ask(p, mishaps[_i].wish);
    g_auto(pool_reply) after = ask(p, "answer");
    ck_assert(!reply.answer && reply.outcome == mishaps[_i].outcome && error_is(reply.error, mishaps[_i].code));
    ASSERT_CONTAINS(reply.error->message, mishaps[_i].message);
    ck_assert(json_integer_value(after.answer) > 0 && json_integer_value(after.answer) != getpid());
    ck_assert_int_eq(json_equal(before.answer, after.answer), mishaps[_i].survives);
    ck_assert(!pool_wait(p, &(pool_reply){0}) && pool_close(p, NULL));
}

/* Anything that speaks the protocol can be a worker. */
START_TEST(a_worker_can_be_a_shell_script)
{
    const char *script = test_write("worker.sh", "exec <&\"$ASSAY_WORKER_SOCKET\" >&\"$ASSAY_WORKER_SOCKET\"\n"
                                                 "echo '{\"protocol\": 1}'\n"
                                                 "while read -r task; do echo \"{\\\"answer\\\": $task}\"; done\n");
    g_autofree char *command = g_strdup_printf("bash '%s'", script);
    pool *p = pool_new((pool_options){.jobs = 1, .program = command}, (pool_service){0});
    g_auto(pool_reply) reply = ask(p, "echo");
    ck_assert_pstr_eq(json_string_value(json_array_get(reply.answer, 0)), "echo");
    ck_assert(pool_close(p, NULL));
}

START_TEST(a_leak_in_a_worker_is_an_error_under_the_sanitizer)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_nonnull(freopen(test_scratch("report"), "w", stderr));
    pool *p = pool_new((pool_options){.jobs = 1}, (pool_service){.work = work});
    g_auto(pool_reply) reply = ask(p, _i ? "leak" : "answer");
    bool ok = pool_close(p, &error);
    if (!_i || !SANITIZED) {
        REQUIRE(ok, error);
        return;
    }
    ck_assert(!ok);
    ASSERT_CONTAINS(error->message, "leaked");
    ASSERT_CONTAINS(test_read("report"), "LeakSanitizer");
}

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, the_pool_carries_a_tasks_error_and_serves_the_next, 0, G_N_ELEMENTS(mishaps));
    tcase_add_test(tests, a_worker_can_be_a_shell_script);
    tcase_add_loop_test(tests, a_leak_in_a_worker_is_an_error_under_the_sanitizer, 0, 2);
}
