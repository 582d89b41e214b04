/* Includes point one way: down the table of folders in docs/architecture.md. */
#include "support.h"

/* The row of each folder, by its last name. */
static GHashTable *read_rows(void)
{
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *cells =
        test_shell(
            "sed -n '/^## Folders/,/^## Adding/p' %s | grep '^| `' | cut -d'|' -f2 | sed 's/harness.//g; s/[` ]//g'",
            test_source("docs/architecture.md"))
            .out;
    g_auto(GStrv) lines = g_strsplit(cells, "\n", -1);
    for (size_t row = 0; lines[row]; row++) {
        g_auto(GStrv) names = g_strsplit(lines[row], ",", -1);
        for (char **name = names; *name; name++)
            g_hash_table_insert(rows, g_strdup(*name), GSIZE_TO_POINTER(row + 1));
    }
    return rows;
}

static size_t row_of(GHashTable *rows, const char *path)
{
    g_autofree char *folder = g_strndup(path, strcspn(path, "/"));
    size_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(rows, folder));
    ck_assert_msg(row, "docs/architecture.md has no row for %s", path);
    return row;
}

START_TEST(a_folder_includes_only_itself_and_those_below_it)
{
    g_autoptr(GHashTable) rows = read_rows();
    const char *found =
        test_shell("cd %s && grep -r '^#include \".*/' harness reference | sed 's/^harness.//'", test_source("")).out;
    g_auto(GStrv) lines = g_strsplit(g_strchomp((char *)found), "\n", -1);
    ck_assert_uint_gt(g_strv_length(lines), 100);
    for (char **line = lines; *line; line++) {
        const char *included = strchr(*line, '"') + 1;
        bool own = strncmp(*line, included, strcspn(*line, "/") + 1) == 0;
        ck_assert_msg(row_of(rows, included) > row_of(rows, *line) || own, "%s", *line);
    }
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_folder_includes_only_itself_and_those_below_it);
}
