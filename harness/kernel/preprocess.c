#include "kernel/preprocess.h"

#include <string.h>

#include "base/child.h"
#include "kernel/token.h"
#include "kernel/types.h"

enum { MAX_SECONDS = 1, MAX_MEMORY = 1 << 30, MAX_GROWTH = 8 << 20 };

#define COMMAND                                                                                                        \
    "cpp -undef -nostdinc -fno-diagnostics-show-caret -ftrack-macro-expansion=0 -fmax-errors=20 "                      \
    "-fno-extended-identifiers -x c " LANGUAGE_SOURCE_NAME " output"
#define LINE_MARK "#warning reached "

static bool run(const char *command, const char *text, child_result *result, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    const child_request request = {
        .command = command,
        .environment = environment,
        .inputs = {{LANGUAGE_SOURCE_NAME, text, strlen(text)}},
        .output = "output",
        .cpu_seconds = MAX_SECONDS,
        .memory_bytes = MAX_MEMORY,
        .file_bytes = strlen(text) + MAX_GROWTH,
    };
    if (child_run(&request, result, error))
        return true;
    if (error && error_is(*error, ERROR_NO_DEVICE))
        g_prefix_error(error, "there is no C preprocessor (install cpp): ");
    return false;
}

static bool hit_limit(const child_result *result)
{
    return result->status != 0 &&
           g_regex_match_simple("^(cpp|cc1|\\S*-cpp\\S*): .*(signal|memory)|^virtual memory|File too large",
                                result->err, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* A cpp that is stopped does not say where. So it runs again, with a warning before each line. */
static int last_line_reached(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) marked = g_string_new(NULL);
    for (int i = 0; lines[i]; i++) {
        if (i == 0 || !g_str_has_suffix(lines[i - 1], "\\"))
            g_string_append_printf(marked, LINE_MARK "%d\n", i + 1);
        g_string_append_printf(marked, "%s\n", lines[i]);
    }
    g_auto(child_result) result = {0};
    const char *mark = run(COMMAND, marked->str, &result, NULL) ? g_strrstr(result.err, LINE_MARK) : NULL;
    return mark ? (int)g_ascii_strtoull(mark + strlen(LINE_MARK), NULL, 10) : 1;
}

static bool refuse_endless(const char *text, GError **error)
{
    return fail(error, ERROR_INPUT, LANGUAGE_SOURCE_NAME ":%d: its macros expand without end: past %d MiB or %d s",
                last_line_reached(text), MAX_GROWTH >> 20, MAX_SECONDS);
}

/* cpp leaves lines out, and says where it goes on with `# LINE "FILE"`. */
static char *restore_lines(const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    GString *text = g_string_new(NULL);
    uint64_t written = 1, next = 1;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "# ")) {
            next = g_ascii_strtoull(*line + 2, NULL, 10);
            continue;
        }
        for (; written < next && **line; written++)
            g_string_append_c(text, '\n');
        if (!token_directive(*line, "pragma", ""))
            g_string_append(text, *line);
        next++;
    }
    return g_string_free(g_string_append_c(text, '\n'), false);
}

/* What cpp would read by itself would be missing from the hash and from a repro. */
static bool check_no_includes(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++)
        if (token_directive(lines[i], "include", "") || token_directive(lines[i], "import", ""))
            return fail(error, ERROR_INPUT, LANGUAGE_SOURCE_NAME ":%d: an include must read #include \"name\"", i + 1);
    return true;
}

/* Empties each later #define and #undef of a fixed macro, with the lines that continue it. */
static char *drop_redefinitions(const char *text, const char *const *fixed)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool dropping = false;
    for (char **line = lines; *line; line++) {
        const char *definition = token_directive(*line, "define", "");
        const char *rest = definition ? definition : token_directive(*line, "undef", "");
        g_autofree char *name = rest ? g_strndup(rest, strcspn(rest, " \t(")) : NULL;
        if (name && g_strv_contains(fixed, name))
            dropping = !g_hash_table_add(defined, g_steal_pointer(&name));
        bool continues = g_str_has_suffix(*line, "\\");
        if (dropping)
            **line = '\0';
        dropping &= continues;
    }
    return g_strjoinv("\n", lines);
}

char *preprocess(const char *original, const char *const *fixed, GError **error)
{
    g_autofree char *text = drop_redefinitions(original, fixed);
    g_auto(child_result) result = {0};
    if (!check_no_includes(text, error) || !run(COMMAND " -w", text, &result, error))
        return NULL;
    if (result.output)
        return restore_lines(g_bytes_get_data(result.output, NULL));
    if (hit_limit(&result))
        refuse_endless(text, error);
    else
        error_set(error, ERROR_INPUT, "%s", g_strstrip(result.err));
    return NULL;
}

bool preprocess_check_ends(const char *text, GError **error)
{
    /* cpp would count each of GLSL's own directives as an error. */
    g_autoptr(GRegex) foreign =
        g_regex_new("^[ \\t]*#[ \\t]*(version|extension|error|include)\\b.*", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(foreign, text, -1, 0, "", 0, NULL);
    g_auto(child_result) result = {0};
    return !run(COMMAND " -w", plain, &result, NULL) || !hit_limit(&result) || refuse_endless(plain, error);
}
