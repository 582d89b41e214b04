/* Under AddressSanitizer, a worker's leak fails its run. */
#include "check/pool.h"
#include "support.h"

typedef struct {
    bool leaks, given;
} chore;

static json_t *next(void *context, unsigned worker G_GNUC_UNUSED)
{
    chore *c = context;
    json_t *task = c->given ? NULL : json_object();
    c->given = true;
    return task;
}

/* Many blocks, since a stale register may still point to one. */
static json_t *work(void *context, const json_t *task G_GNUC_UNUSED)
{
    for (int i = 0; i < 100; i++) {
        void *block = g_malloc(1000);
        if (!((chore *)context)->leaks)
            g_free(block);
    }
    return json_object();
}

static bool finish(void *context G_GNUC_UNUSED, const json_t *task G_GNUC_UNUSED, pool_outcome outcome,
                   json_t *reply G_GNUC_UNUSED, const char *cause G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return outcome == POOL_DONE;
}

START_TEST(a_leak_in_a_worker_is_an_error_under_the_sanitizer)
{
    g_autoptr(GError) error = NULL;
    REQUIRE(pool_run(&(pool_params){1, 0, &(chore){0}, next, work, .finish = finish}, &error), error);
    ck_assert_ptr_nonnull(freopen(test_scratch("report"), "w", stderr));
    bool ok = pool_run(&(pool_params){1, 0, &(chore){.leaks = true}, next, work, .finish = finish}, &error);
#ifdef __SANITIZE_ADDRESS__
    ck_assert(!ok);
    ASSERT_CONTAINS(error->message, "leaked");
    ASSERT_CONTAINS(test_read("report"), "LeakSanitizer");
#else
    REQUIRE(ok, error);
#endif
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_leak_in_a_worker_is_an_error_under_the_sanitizer);
}
