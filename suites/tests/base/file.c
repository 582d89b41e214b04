#include "base/file.h"
#include "support.h"

START_TEST(an_abandoned_draft_leaves_the_old_file_alone)
{
    const char *path = test_write("kept", "old");
    file_draft *draft = file_draft_open(path, NULL);
    fputs("new", draft->stream);
    file_draft_free(draft);
    ck_assert_str_eq(test_read(path), "old");
    ck_assert_str_eq(test_shell("ls").out, "kept\n");
}

START_TEST(a_full_disk_is_an_error)
{
    g_autoptr(GError) error = NULL;
    ck_assert(!file_write("/dev/full", "text", 4, &error));
    ASSERT_CONTAINS(error->message, "No space left");
}

START_TEST(a_link_stays_and_its_target_is_replaced)
{
    test_write("elsewhere/target", "old");
    ASSERT_EXIT(test_shell("ln -s elsewhere/target link"), 0);
    ck_assert(file_write(test_scratch("link"), "new", 3, NULL));
    ck_assert_str_eq(test_read("elsewhere/target"), "new");
    ASSERT_EXIT(test_shell("test -L link"), 0);
}

/* The link is what /dev/stdout is. */
START_TEST(a_link_to_redirected_output_is_written_through)
{
    ASSERT_EXIT(test_shell("ln -s /proc/self/fd/1 link; assay list add --json link >out; test -L link"), 0);
    ASSERT_CONTAINS(test_read("out"), "Variables");
    ASSERT_CONTAINS(test_read("out"), "\"summary\"");
}

START_TEST(results_can_go_into_a_named_pipe)
{
    test_output output = test_shell("mkfifo pipe; timeout 60 cat pipe >out & "
                                    "timeout 60 assay check -d cpu --op add --cases 2 --json pipe && wait $!");
    ASSERT_EXIT(output, 0);
    ASSERT_CONTAINS(test_read("out"), "\"pass\": 2");
}

START_TEST(a_damaged_cache_entry_is_ignored)
{
    g_setenv("XDG_CACHE_HOME", test_scratch("cache"), true);
    file_cache_put("blobs", "key", "data", 4);
    g_autoptr(GBytes) whole = file_cache_get("blobs", "key");
    ck_assert_mem_eq(g_bytes_get_data(whole, NULL), "data", 4);
    ASSERT_EXIT(test_shell("sed -i s/data/dada/ cache/assay/blobs/*"), 0);
    ck_assert_ptr_null(file_cache_get("blobs", "key"));
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, an_abandoned_draft_leaves_the_old_file_alone);
    tcase_add_test(tests, a_full_disk_is_an_error);
    tcase_add_test(tests, a_link_stays_and_its_target_is_replaced);
    tcase_add_test(tests, a_link_to_redirected_output_is_written_through);
    tcase_add_test(tests, results_can_go_into_a_named_pipe);
    tcase_add_test(tests, a_damaged_cache_entry_is_ignored);
}
