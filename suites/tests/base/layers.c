/* Includes point one way: down the table of folders in docs/architecture.md, and never round in a circle. */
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

/* A module is a header with its sources. NAME.c belongs to NAME.h or, without one, to the headers that declare its
 * functions. A source that defines functions of two headers makes them one module: a table, and its inside. */
typedef struct {
    GHashTable *joined;    /* from a header to another of its module, which stands for both */
    GHashTable *declarers; /* from a function to its header */
    GHashTable *includes;  /* from a header to an array of those that its module includes */
    GHashTable *finished;  /* the headers whose includes have all been followed */
    GPtrArray *trail;      /* the headers whose includes are being followed */
    GString *circles;
} modules;

#define INCLUDE "^#include \"(.*)\""
#define PUBLIC_FUNCTION "^(?!static|typedef)\\w[^(;\\n]*[ *](\\w+)\\("

/* The first group of each match in a file, as interned strings. */
static GPtrArray *find_all(const char *pattern, const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();
    for (g_regex_match(regex, test_read(whole), 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_ptr_array_add(found, (char *)g_intern_string(group));
    }
    return found;
}

static GStrv list_files(const char *root, const char *suffix)
{
    const char *paths = test_shell("cd %s && find harness reference -name '*%s' | sort", root, suffix).out;
    return g_strsplit(g_strchomp((char *)paths), "\n", -1);
}

/* The file's header, as an #include names it. */
static char *header_name(const char *path)
{
    const char *name = g_str_has_prefix(path, "harness/") ? path + strlen("harness/") : path;
    g_autofree char *header = g_strdup_printf("%.*sh", (int)strlen(name) - 1, name);
    return (char *)g_intern_string(header);
}

static void add_header(modules *m, const char *root, const char *path)
{
    g_hash_table_insert(m->includes, header_name(path), find_all(INCLUDE, root, path));
    g_autoptr(GPtrArray) functions = find_all(PUBLIC_FUNCTION, root, path);
    for (guint i = 0; i < functions->len; i++)
        g_hash_table_insert(m->declarers, functions->pdata[i], header_name(path));
}

static GPtrArray *includes_of(const modules *m, const char *header)
{
    return g_hash_table_lookup(m->includes, header);
}

static char *module_of(const modules *m, char *header)
{
    char *other = g_hash_table_lookup(m->joined, header);
    return other ? module_of(m, other) : header;
}

static void add_source(modules *m, const char *root, const char *path)
{
    char *module = g_hash_table_contains(m->includes, header_name(path)) ? module_of(m, header_name(path)) : NULL;
    g_autoptr(GPtrArray) functions = find_all(PUBLIC_FUNCTION, root, path);
    for (guint i = 0; i < functions->len; i++) {
        char *declarer = module_of(m, g_hash_table_lookup(m->declarers, functions->pdata[i]));
        if (module && declarer && declarer != module) {
            g_hash_table_insert(m->joined, declarer, module);
            g_ptr_array_extend(includes_of(m, module), includes_of(m, declarer), NULL, NULL);
        }
        module = module ? module : declarer;
    }
    if (module)
        g_ptr_array_extend_and_steal(includes_of(m, module), find_all(INCLUDE, root, path));
}

static void follow(modules *m, char *header)
{
    const GPtrArray *includes = includes_of(m, header);
    if (!includes || g_hash_table_contains(m->finished, header))
        return;
    guint start = 0;
    if (g_ptr_array_find(m->trail, header, &start)) {
        for (guint i = start; i < m->trail->len; i++)
            g_string_append_printf(m->circles, "%s -> ", (char *)m->trail->pdata[i]);
        g_string_append_printf(m->circles, "%s\n", header);
        return;
    }
    g_ptr_array_add(m->trail, header);
    for (guint i = 0; i < includes->len; i++)
        if (module_of(m, includes->pdata[i]) != header)
            follow(m, module_of(m, includes->pdata[i]));
    g_ptr_array_remove(m->trail, header);
    g_hash_table_add(m->finished, header);
}

/* Sorted lines such as "a.h -> b.h -> a.h". */
static const char *find_circles(const char *root)
{
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) declarers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) includes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) finished = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) trail = g_ptr_array_new();
    g_autoptr(GString) circles = g_string_new(NULL);
    modules m = {.joined = joined,
                 .declarers = declarers,
                 .includes = includes,
                 .finished = finished,
                 .trail = trail,
                 .circles = circles};

    g_auto(GStrv) headers = list_files(root, ".h");
    g_auto(GStrv) sources = list_files(root, ".c");
    for (char **path = headers; *path; path++)
        add_header(&m, root, *path);
    for (char **path = sources; *path; path++)
        add_source(&m, root, *path);
    for (char **path = headers; *path; path++)
        follow(&m, module_of(&m, header_name(*path)));
    return test_shell("sort -u %s", test_write("circles", circles->str)).out;
}

START_TEST(no_modules_include_each_other_in_a_circle)
{
    const char *circles = find_circles(test_source(""));
    ck_assert_msg(!*circles, "these modules include each other:\n%.3500s", circles);
}

START_TEST(a_circle_is_found_through_a_source_with_or_without_its_own_header)
{
    test_write("harness/x/a.h", "int a(void);\n");
    test_write("harness/x/a.c", "#include \"x/a.h\"\n#include \"x/b.h\"\n");
    test_write("harness/x/b.h", "#include \"reference/c.h\"\n");
    test_write("reference/c.h", "char *c(void);\n");
    test_write("reference/part.c", "#include \"x/a.h\"\nstatic char *c(void)\n");
    const char *none = find_circles(test_scratch(""));
    ck_assert_str_eq(none, "");

    test_write("reference/part.c", "#include \"x/a.h\"\nchar *c(void)\n");
    const char *one = find_circles(test_scratch(""));
    ck_assert_str_eq(one, "x/a.h -> x/b.h -> reference/c.h -> x/a.h\n");
}

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_folder_includes_only_itself_and_those_below_it);
    tcase_add_test(tests, no_modules_include_each_other_in_a_circle);
    tcase_add_test(tests, a_circle_is_found_through_a_source_with_or_without_its_own_header);
}
