#include "check/baseline.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

typedef enum { FAIL, CRASH, TIMEOUT, SKIP, FLAKE, PASS, COMMENT } expectation;
static const char *const expectation_names[] = {"Fail", "Crash", "Timeout", "Skip", "Flake", "Pass", NULL};

typedef struct {
    expectation kind;
    char *text;      /* the test, the pattern or the comment */
    GRegex *pattern; /* of a skip or a flake */
    bool foreign;    /* from a list of patterns, so never written */
    bool seen;
} entry;

struct check_baseline {
    GPtrArray *entries;
    GPtrArray *patterns; /* those of the entries that have one */
    GHashTable *tests;   /* the others, by name */
    GHashTable *ran;     /* the ops and kernels that have results */
    GHashTable *kernels; /* from DEVICE/KERNEL/OP to the identity of the one kernel of that name */
};

static void entry_free(void *data)
{
    entry *e = data;
    g_free(e->text);
    g_clear_pointer(&e->pattern, g_regex_unref);
    g_free(e);
}

check_baseline *check_baseline_new(void)
{
    check_baseline *b = g_new(check_baseline, 1);
    *b = (check_baseline){
        .entries = g_ptr_array_new_with_free_func(entry_free),
        .patterns = g_ptr_array_new(),
        .tests = g_hash_table_new(g_str_hash, g_str_equal),
        .ran = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return b;
}

void check_baseline_free(check_baseline *b)
{
    if (!b)
        return;
    g_hash_table_unref(b->kernels);
    g_hash_table_unref(b->ran);
    g_hash_table_unref(b->tests);
    g_ptr_array_unref(b->patterns);
    g_ptr_array_unref(b->entries);
    g_free(b);
}

/* Such as "", "a|" and "a*". A lookahead, as in ^(?!vulkan), takes no text either, and yet it chooses. */
static bool matches_all_by_accident(const GRegex *pattern)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0, end = 0;
    if (strstr(g_regex_get_pattern(pattern), "(?!") || !g_regex_match(pattern, " ", 0, &match))
        return false;
    g_match_info_fetch_pos(match, 0, &start, &end);
    return start == end;
}

static GRegex *read_pattern(const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) pattern = g_regex_new(text, G_REGEX_RAW, 0, &cause);
    if (!pattern)
        return fail_null(error, ERROR_INPUT, "%s", cause->message);
    if (matches_all_by_accident(pattern))
        return fail_null(error, ERROR_INPUT, "the pattern '%s' matches every test: if that is meant, write .*", text);
    return g_steal_pointer(&pattern);
}

static entry *add(check_baseline *b, expectation kind, const char *text, GError **error)
{
    bool is_pattern = kind == SKIP || kind == FLAKE;
    GRegex *pattern = is_pattern ? read_pattern(text, error) : NULL;
    if (is_pattern && !pattern)
        return NULL;
    entry *e = g_new(entry, 1);
    *e = (entry){.kind = kind, .text = g_strdup(text), .pattern = pattern};
    g_ptr_array_add(b->entries, e);
    if (pattern)
        g_ptr_array_add(b->patterns, e);
    else if (kind != COMMENT)
        g_hash_table_insert(b->tests, e->text, e);
    return e;
}

/* A spreadsheet may quote a field. */
static char *unquoted(char *field)
{
    size_t length = strlen(g_strstrip(field));
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return field;
    field[length - 1] = '\0';
    return field + 1;
}

static bool read_line(check_baseline *b, char *line, int list_of, GError **error)
{
    if (!*line || *line == '#')
        return list_of >= 0 || add(b, COMMENT, line, error);
    if (list_of >= 0) {
        entry *e = add(b, list_of, line, error);
        if (e)
            e->foreign = true;
        return e != NULL;
    }
    char *comma = strrchr(line, ',');
    comma = comma ? comma : strpbrk(line, ";\t");
    if (!comma)
        return fail(error, ERROR_INPUT, "'%s' is not `test,status`", line);
    *comma = '\0';
    const char *test = unquoted(line), *status = unquoted(comma + 1);
    if (g_ascii_strcasecmp(status, "status") == 0 || (!*test && !*status))
        return true; /* a spreadsheet's header, or its empty row */
    int kind = text_choose("status", status, expectation_names, error);
    return kind >= 0 && add(b, kind, test, error);
}

static bool read_lines(check_baseline *b, const char *path, int list_of, GError **error)
{
    g_autofree char *text = file_read(path, NULL, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text) + text_mark_length(text), "\n", -1);
    for (int i = 0; lines[i]; i++)
        if (!read_line(b, g_strstrip(lines[i]), list_of, error)) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return false;
        }
    return true;
}

bool check_baseline_read(check_baseline *baseline, const char *path, GError **error)
{
    return read_lines(baseline, path, -1, error);
}

bool check_baseline_read_skips(check_baseline *baseline, const char *path, GError **error)
{
    return read_lines(baseline, path, SKIP, error);
}

bool check_baseline_read_flakes(check_baseline *baseline, const char *path, GError **error)
{
    return read_lines(baseline, path, FLAKE, error);
}

bool check_baseline_tell_apart(check_baseline *b, const test_result *r, const char *identity, GError **error)
{
    g_autofree char *name = g_strjoin("/", r->device, r->kernel, r->op, NULL);
    if (!g_hash_table_contains(b->kernels, name))
        g_hash_table_insert(b->kernels, g_strdup(name), g_strdup(identity));
    if (g_strcmp0(g_hash_table_lookup(b->kernels, name), identity) == 0)
        return true;
    return fail(error, ERROR_INPUT,
                "two kernels for %s on %s are called %s, and a baseline cannot tell them apart: give one another name",
                r->op, r->device, r->kernel);
}

GPtrArray *check_baseline_cases(const check_baseline *b, const test_result *r)
{
    g_autofree char *prefix = g_strdup_printf("%s/%s/%s:", r->device, r->kernel, r->op);
    GPtrArray *ids = g_ptr_array_new();
    for (guint i = 0; i < b->entries->len; i++) {
        entry *e = b->entries->pdata[i];
        if (e->kind <= TIMEOUT && g_str_has_prefix(e->text, prefix) && g_hash_table_lookup(b->tests, e->text) == e)
            g_ptr_array_add(ids, e->text + strlen(prefix) - strlen(r->op) - 1);
    }
    return ids;
}

static bool matches(const check_baseline *b, expectation kind, const char *name)
{
    for (guint i = 0; i < b->patterns->len; i++) {
        const entry *e = b->patterns->pdata[i];
        if (e->kind == kind && g_regex_match(e->pattern, name, 0, NULL))
            return true;
    }
    return false;
}

bool check_baseline_skips(const check_baseline *baseline, const test_result *r)
{
    g_autofree char *name = result_test_name(r);
    return matches(baseline, SKIP, name);
}

static expectation kind_of(const test_result *r)
{
    /* Any other status is FAIL, which is 0. */
    static const expectation kinds[STATUS_UNKNOWN + 1] = {
        [STATUS_PASS] = PASS, [STATUS_CRASH] = CRASH, [STATUS_TIMEOUT] = TIMEOUT, [STATUS_SKIP] = SKIP};
    return kinds[r->status];
}

static test_outcome outcome_of(const check_baseline *b, const test_result *r, const char *name)
{
    if (matches(b, FLAKE, name))
        return status_failed(r->status) ? OUTCOME_FLAKE : OUTCOME_NONE;
    const entry *e = g_hash_table_lookup(b->tests, name);
    if (!e || e->kind == PASS || matches(b, SKIP, name))
        return OUTCOME_NONE;
    if (r->warned) /* the line is a strict check's */
        return OUTCOME_NONE;
    if (kind_of(r) == e->kind)
        return OUTCOME_KNOWN;
    if (r->status == STATUS_PASS)
        return OUTCOME_UNEXPECTED_PASS;
    return r->status == STATUS_SKIP ? OUTCOME_UNEXPECTED_SKIP : OUTCOME_UNEXPECTED_STATUS;
}

bool check_baseline_expects(const check_baseline *baseline, const test_result *failure)
{
    g_autofree char *name = result_test_name(failure);
    test_outcome outcome = outcome_of(baseline, failure, name);
    return outcome == OUTCOME_KNOWN || outcome == OUTCOME_FLAKE;
}

void check_baseline_judge(check_baseline *b, test_result *r)
{
    g_hash_table_add(b->ran, g_strconcat("op ", r->op, NULL));
    g_hash_table_add(b->ran, g_strconcat("kernel ", r->kernel, NULL));
    g_autofree char *name = result_test_name(r);
    entry *e = g_hash_table_lookup(b->tests, name);
    if (e)
        e->seen = true;
    r->outcome = outcome_of(b, r, name);
}

static bool has_run(const check_baseline *b, const char *what, const char *name)
{
    g_autofree char *key = g_strconcat(what, " ", name, NULL);
    return g_hash_table_contains(b->ran, key);
}

/* The result that stands for a test with none. A name that is not DEVICE/KERNEL/CASE is all case. */
static test_result *missing_result(const char *test)
{
    g_auto(GStrv) parts = g_strsplit(test, "/", 3);
    bool whole = g_strv_length(parts) == 3;
    test_result *r = result_new();
    r->device = g_strdup(whole ? parts[0] : "");
    r->kernel = g_strdup(whole ? parts[1] : "");
    r->case_id = g_strdup(whole ? parts[2] : test);
    r->op = g_strndup(r->case_id, strcspn(r->case_id, ":"));
    result_conclude(r, STATUS_MISSING, "the baseline names this test, and the run has no result for it");
    return r;
}

/* A name that is not DEVICE/KERNEL/CASE can have no result in any run, so it is always meant. */
static bool was_meant(const check_baseline *b, const result_document *d, const char *test)
{
    if (d->narrowed.cases || !d->complete || d->shard.count)
        return false;
    g_autoptr(test_result) r = missing_result(test);
    if (g_str_equal(r->case_id, test))
        return true;
    return document_find_device(d, r->device) && (!d->narrowed.kernels || has_run(b, "kernel", r->kernel)) &&
           (!d->narrowed.ops || has_run(b, "op", r->op));
}

static bool is_missing(const check_baseline *b, const result_document *d, const entry *e)
{
    return e->kind <= TIMEOUT && !e->seen && was_meant(b, d, e->text);
}

GPtrArray *check_baseline_missing(const check_baseline *b, const result_document *d)
{
    GPtrArray *missing = result_array_new();
    for (guint i = 0; i < b->entries->len; i++) {
        const entry *e = b->entries->pdata[i];
        if (is_missing(b, d, e) && g_hash_table_lookup(b->tests, e->text) == e)
            g_ptr_array_add(missing, missing_result(e->text));
    }
    return missing;
}

static void expect(check_baseline *b, test_result *r)
{
    check_baseline_judge(b, r);
    g_autofree char *name = result_test_name(r);
    if (r->warned || matches(b, FLAKE, name) || matches(b, SKIP, name))
        return;
    entry *e = g_hash_table_lookup(b->tests, name);
    bool steady_failure = status_failed(r->status) && !r->flaky;
    if (e)
        e->kind = steady_failure ? kind_of(r) : PASS;
    else if (steady_failure)
        add(b, kind_of(r), name, NULL)->seen = true;
    if (r->flaky) {
        g_autofree char *escaped = g_regex_escape_string(name, -1), *pattern = g_strconcat("^", escaped, "$", NULL);
        add(b, FLAKE, pattern, NULL);
    }
}

bool check_baseline_update(check_baseline *b, const result_document *d, result_stream results, const char *path,
                           GError **error)
{
    RESULT_EACH(r, results)
        expect(b, r);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < b->entries->len; i++) {
        entry *e = b->entries->pdata[i];
        if (is_missing(b, d, e))
            e->kind = PASS;
        if (e->kind == COMMENT)
            g_string_append_printf(text, "%s\n", e->text);
        else if (e->kind != PASS && !e->foreign)
            g_string_append_printf(text, "%s,%s\n", e->text, expectation_names[e->kind]);
    }
    return file_write(path, text->str, text->len, error);
}
