/* What a callback gets from the path that it shares with manifests: isolation, baselines, shards and timing. */
#include <signal.h>
#include <unistd.h>

#include "api/assay.h"
#include "json_fields.h"
#include "support.h"

typedef enum { SOUND, DROPS_TAIL, CRASHES, HANGS } habit;
static const char *const habit_names[] = {"sound", "drops_tail", "crashes", "hangs"};

/* The worker is a child of the test, whose program it runs. */
#define ITSELF "/proc/$PPID/exe"

/* Set after a program has started, as CUDA's state would be, so that a forked worker has it and a spawned one not. */
static bool started;
static int calls;

/* Each fault shows from 100 columns up. */
static assay_status negate(assay_call *call, void *user)
{
    habit h = (habit)GPOINTER_TO_INT(user);
    size_t cols = assay_get_size(call, "cols"), n = cols * assay_get_size(call, "rows");
    const float *x = assay_get_operand(call, "x").data;
    float *y = assay_get_operand(call, "y").data;
    calls++;
    if (h == CRASHES && cols >= 100)
        raise(started ? SIGSEGV : SIGABRT);
    if (h == HANGS && cols >= 100)
        pause(); /* no signal that the pool sends has a handler */
    for (size_t i = 0; i < n - (h == DROPS_TAIL && cols >= 100); i++)
        y[i] = -x[i];
    return ASSAY_HELD;
}

/* It has the sound kernel, and then one with the habit. `options` are pairs, NULL-ended. */
static assay_session *engine(habit h, const char *const *options)
{
    assay_session *session = assay_new("a test");
    assay_register(session, "negate", "sound", NULL, negate, NULL);
    if (h != SOUND)
        assay_register(session, "negate", habit_names[h], NULL, negate, GINT_TO_POINTER(h));
    for (; *options; options += 2)
        ck_assert_int_eq(assay_set(session, options[0], options[1]), ASSAY_HELD);
    return session;
}
#define ENGINE(h, ...) engine(h, (const char *const[]){__VA_ARGS__, NULL})
G_DEFINE_AUTOPTR_CLEANUP_FUNC(assay_session, assay_free)

/* This program is its own worker. */
__attribute__((constructor)) static void serve_if_spawned(void)
{
    g_autoptr(assay_session) session = engine(CRASHES, (const char *const[]){NULL});
    if (assay_serve(session))
        _exit(0);
}

static json_t *read_results(const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) written = document_read_json(test_scratch(name), &error);
    REQUIRE(written, error);
    return json_incref(json_object_get(written, "results"));
}

START_TEST(by_default_a_callback_runs_in_the_callers_process)
{
    g_autoptr(assay_session) session = ENGINE(SOUND, "case", "negate:rows=1:cols=5:uniform:1");
    ck_assert_int_eq(assay_serve(session), 0);
    ck_assert_int_eq(assay_check(session), ASSAY_HELD);
    ck_assert_int_eq(calls, 2);
}

START_TEST(a_crash_is_one_cases_result_and_is_shrunk)
{
    bool spawns = _i;
    started = true;
    g_autoptr(assay_session) session =
        ENGINE(CRASHES, spawns ? "worker" : "isolate", spawns ? ITSELF : "true", "cases", "12");
    ck_assert_int_eq(assay_check(session), ASSAY_FAILED);
    const char *text = assay_report(session);
    ASSERT_CONTAINS(text, spawns ? "died of signal 6" : "died of signal 11");
    ASSERT_CONTAINS(text, "smallest  negate:rows=1:cols=100:");
    ck_assert_msg(g_regex_match_simple("negate +sound +12 +0 +0", text, 0, 0), "%s", text);
    ck_assert_int_eq(calls, 0);
}

START_TEST(a_hang_is_a_timeout)
{
    g_autoptr(assay_session) session =
        ENGINE(HANGS, "isolate", "true", "timeout", "1", "case", "negate:rows=1:cols=100:uniform:1");
    ck_assert_int_eq(assay_check(session), ASSAY_FAILED);
    ASSERT_CONTAINS(assay_report(session), "TIMEOUT  negate:rows=1:cols=100:uniform:1, kernel hangs on host");
    ASSERT_CONTAINS(assay_report(session), "1 passed, 1 failed");
}

static const struct {
    habit habit;
    const char *option, *value, *message;
} mistakes[] = {
    {SOUND, "worker", "no-such-program 2>/dev/null", "the worker ended with status 127"},
    {SOUND, "worker", "true", "`true` did not serve as a worker"},
    {SOUND, "worker", "sh -c 'echo hello >&3; sleep 5'", "did not serve as a worker"},
    {HANGS, "worker", ITSELF, "the worker has no such kernel: host negate hangs"},
    {SOUND, "timeout", "5", "need isolate = true"},
    {SOUND, "isolate", "maybe", "true or false"},
    {SOUND, "shard", "3/2", "from 1 to 2"},
    {SOUND, "update-baseline", "true", "needs --baseline"},
};

START_TEST(an_option_that_cannot_be_honoured_is_refused)
{
    g_autoptr(assay_session) session =
        ENGINE(mistakes[_i].habit, mistakes[_i].option, mistakes[_i].value, "cases", "2");
    ck_assert_int_eq(assay_check(session), ASSAY_BAD_USAGE);
    ASSERT_CONTAINS(assay_report(session), mistakes[_i].message);
}

START_TEST(a_baseline_expects_a_failure_and_misses_it_when_it_is_gone)
{
    const char *known = test_scratch("known.csv");
    g_autoptr(assay_session) session = ENGINE(DROPS_TAIL, "cases", "12", "baseline", known, "update-baseline", "true");
    ck_assert_int_eq(assay_check(session), ASSAY_HELD);
    ASSERT_CONTAINS(test_read(known), "host/drops_tail/negate:rows=");
    assay_set(session, "update-baseline", NULL);
    ck_assert_int_eq(assay_check(session), ASSAY_HELD);
    ASSERT_CONTAINS(assay_report(session), "known to fail");

    g_autoptr(assay_session) without = ENGINE(SOUND, "cases", "12", "baseline", known);
    ck_assert_int_eq(assay_check(without), ASSAY_FAILED);
    ASSERT_CONTAINS(assay_report(without), "MISSING");
}

START_TEST(shards_merge_into_the_whole)
{
    const char *const shards[] = {NULL, "1/2", "2/2"}, *const files[] = {"whole.json", "1.json", "2.json"};
    for (int i = 0; i < 3; i++) {
        g_autoptr(assay_session) session = ENGINE(DROPS_TAIL, "cases", "12", "json", test_scratch(files[i]));
        assay_set(session, "shard", shards[i]);
        ck_assert_int_eq(assay_check(session), ASSAY_FAILED);
    }
    ASSERT_EXIT(test_shell("assay merge 2.json 1.json --json merged.json"), 1);
    g_autoptr(json_t) whole = read_results("whole.json"), merged = read_results("merged.json"),
                      half = read_results("1.json");
    ck_assert(json_array_size(whole) == 24 && json_array_size(merged) == 24 && json_array_size(half) == 12);
    for (size_t i = 0; i < 24; i++) {
        ck_assert_str_eq(json_text(json_array_get(merged, i), "case"), json_text(json_array_get(whole, i), "case"));
        ck_assert_str_eq(json_text(json_array_get(merged, i), "status"), json_text(json_array_get(whole, i), "status"));
    }
}

/* In this process, in a forked worker and in a spawned one. */
START_TEST(only_a_callback_that_passes_is_timed)
{
    const char *const ways[][2] = {{"isolate", "false"}, {"isolate", "true"}, {"worker", ITSELF}};
    g_autoptr(assay_session) session =
        ENGINE(_i ? CRASHES : DROPS_TAIL, ways[_i][0], ways[_i][1], "shape", "rows=1,cols=99|4096", "time", "0.01",
               "json", test_scratch("out.json"), "csv", test_scratch("out.csv"));
    ck_assert_int_eq(assay_bench(session), ASSAY_FAILED);
    g_autoptr(json_t) results = read_results("out.json");
    ck_assert_uint_eq(json_array_size(results), 4);
    for (size_t i = 0; i < 3; i++)
        ck_assert(json_number(json_array_get(results, i), "seconds") > 0);
    ck_assert(json_number(json_array_get(results, 1), "ratio") > 0);
    ck_assert_str_eq(json_text(json_array_get(results, 3), "status"), _i ? "crash" : "wrong");
    ck_assert(!json_object_get(json_array_get(results, 3), "seconds"));
    ASSERT_CONTAINS(assay_report(session), "GB/s");
    ASSERT_CONTAINS(test_read("out.csv"), "cols=4096\",sound,host,a test,pass,");
    ASSERT_EXIT(test_shell("assay compare out.json out.json && assay report out.json"), 0);
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, by_default_a_callback_runs_in_the_callers_process);
    tcase_add_loop_test(tests, a_crash_is_one_cases_result_and_is_shrunk, 0, 2);
    tcase_add_test(tests, a_hang_is_a_timeout);
    tcase_add_loop_test(tests, an_option_that_cannot_be_honoured_is_refused, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_baseline_expects_a_failure_and_misses_it_when_it_is_gone);
    tcase_add_test(tests, shards_merge_into_the_whole);
    tcase_add_loop_test(tests, only_a_callback_that_passes_is_timed, 0, 3);
}
