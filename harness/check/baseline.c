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
    *b = (check_baseline){g_ptr_array_new_with_free_func(entry_free), g_ptr_array_new(),
                          g_hash_table_new(g_str_hash, g_str_equal),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return b;
}

void check_baseline_free(check_baseline *b)
{
    if (!b)
        return;
    g_hash_table_unref(b->ran);
    g_hash_table_unref(b->tests);
    g_ptr_array_unref(b->patterns);
    g_ptr_array_unref(b->entries);
    g_free(b);
}

static entry *add(check_baseline *b, expectation kind, const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *pattern = kind == SKIP || kind == FLAKE ? g_regex_new(text, G_REGEX_RAW, 0, &cause) : NULL;
    if (cause)
        return fail_null(error, ERROR_INPUT, "%s", cause->message);
    entry *e = g_new(entry, 1);
    *e = (entry){kind, g_strdup(text), pattern};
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
        return e && (e->foreign = true);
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

bool check_baseline_read_patterns(check_baseline *baseline, const char *path, const char *status, GError **error)
{
    return read_lines(baseline, path, text_choose("status", status, expectation_names, NULL), error);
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

bool check_baseline_skips(const check_baseline *baseline, const json_t *result)
{
    g_autofree char *name = document_test_name(result);
    return matches(baseline, SKIP, name);
}

static expectation kind_of(const json_t *result)
{
    const char *status = document_get_text(result, "status");
    int kind = text_choose("status", status, expectation_names, NULL);
    return kind < 0 ? FAIL : kind;
}

void check_baseline_judge(check_baseline *b, json_t *result)
{
    g_hash_table_add(b->ran, g_strconcat("op ", document_get_text(result, "op"), NULL));
    g_hash_table_add(b->ran, g_strconcat("kernel ", document_get_text(result, "kernel"), NULL));
    g_autofree char *name = document_test_name(result);
    entry *e = g_hash_table_lookup(b->tests, name);
    expectation got = kind_of(result), expected = e ? e->kind : PASS;
    if (e)
        e->seen = true;
    const char *outcome = NULL;
    if (matches(b, FLAKE, name))
        outcome = got <= TIMEOUT ? "flake" : NULL;
    else if (expected != PASS && !matches(b, SKIP, name))
        outcome = got == expected ? "known"
                  : got == PASS   ? "unexpected_pass"
                  : got == SKIP   ? "unexpected_skip"
                                  : "unexpected_status";
    json_object_del(result, "outcome");
    if (outcome)
        json_object_set_new(result, "outcome", json_string(outcome));
}

static bool is_narrowed(const json_t *document, const char *by)
{
    return json_is_true(json_object_get(json_object_get(document, "narrowed"), by));
}

static bool is_left_out(const check_baseline *b, const json_t *document, const char *by, const char *name)
{
    g_autofree char *key = g_strconcat(by, " ", name, NULL);
    return is_narrowed(document, by) && !g_hash_table_contains(b->ran, key);
}

/* A name that is not DEVICE/KERNEL/CASE can have no result in any run, so it is always meant. */
static bool was_meant(const check_baseline *b, const json_t *document, const char *test)
{
    if (is_narrowed(document, "case") || json_is_false(json_object_get(document, "complete")))
        return false;
    g_auto(GStrv) parts = g_strsplit(test, "/", 3);
    if (g_strv_length(parts) < 3)
        return true;
    bool on_device = false;
    size_t i;
    json_t *device;
    json_array_foreach(json_object_get(document, "devices"), i, device)
        on_device |= g_str_equal(document_get_text(device, "id"), parts[0]);
    parts[2][strcspn(parts[2], ":")] = '\0';
    return on_device && !is_left_out(b, document, "kernel", parts[1]) && !is_left_out(b, document, "op", parts[2]);
}

static bool is_missing(const check_baseline *b, const json_t *document, const entry *e)
{
    return e->kind <= TIMEOUT && !e->seen && !json_object_get(document, "shard") && was_meant(b, document, e->text);
}

json_t *check_baseline_missing(const check_baseline *b, const json_t *document)
{
    json_t *missing = json_array();
    for (guint i = 0; i < b->entries->len; i++) {
        const entry *e = b->entries->pdata[i];
        if (!is_missing(b, document, e) || g_hash_table_lookup(b->tests, e->text) != e)
            continue;
        g_auto(GStrv) parts = g_strsplit(e->text, "/", 3);
        bool whole = g_strv_length(parts) == 3;
        const char *id = whole ? parts[2] : e->text;
        g_autofree char *op = g_strndup(id, strcspn(id, ":"));
        json_array_append_new(missing,
                              json_pack("{so so so so ss ss}", "case", document_text(id), "op", document_text(op),
                                        "kernel", document_text(whole ? parts[1] : ""), "device",
                                        document_text(whole ? parts[0] : ""), "status", "missing", "message",
                                        "the baseline names this test, and the run has no result for it"));
    }
    return missing;
}

static void expect(check_baseline *b, json_t *result)
{
    check_baseline_judge(b, result);
    g_autofree char *name = document_test_name(result);
    entry *e = g_hash_table_lookup(b->tests, name);
    expectation got = kind_of(result);
    if (matches(b, FLAKE, name) || matches(b, SKIP, name))
        return;
    bool flaky = json_is_true(json_object_get(result, "flaky")), steady_failure = got <= TIMEOUT && !flaky;
    if (e)
        e->kind = steady_failure ? got : PASS;
    else if (steady_failure)
        add(b, got, name, NULL)->seen = true;
    if (flaky) {
        g_autofree char *escaped = g_regex_escape_string(name, -1), *pattern = g_strconcat("^", escaped, "$", NULL);
        add(b, FLAKE, pattern, NULL);
    }
}

bool check_baseline_update(check_baseline *b, const json_t *document, document_results results, const char *path,
                           GError **error)
{
    for (json_t *result; (result = document_next(&results)); json_decref(result))
        expect(b, result);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < b->entries->len; i++) {
        entry *e = b->entries->pdata[i];
        if (is_missing(b, document, e))
            e->kind = PASS;
        if (e->kind == COMMENT)
            g_string_append_printf(text, "%s\n", e->text);
        else if (e->kind != PASS && !e->foreign)
            g_string_append_printf(text, "%s,%s\n", e->text, expectation_names[e->kind]);
    }
    return file_write(path, text->str, text->len, error);
}
