#include "kernel/preprocess.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/token.h"
#include "kernel/types.h"

enum { MAX_SECONDS = 1, MAX_MEMORY = 1 << 30, MAX_GROWTH = 8 << 20 };

/* Runs in the child. A hard limit of time kills it with no core file, and the other two make its own calls fail. */
static void set_limits(void *text_bytes)
{
    rlim_t output = GPOINTER_TO_SIZE(text_bytes) + MAX_GROWTH;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_SECONDS, MAX_SECONDS});
    setrlimit(RLIMIT_AS, &(struct rlimit){MAX_MEMORY, MAX_MEMORY});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){output, output});
}

typedef struct {
    char *output; /* NULL if it failed */
    char *diagnostics;
    bool hit_limit;
} cpp_result;

static void cpp_result_clear(cpp_result *result)
{
    g_free(result->output);
    g_free(result->diagnostics);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cpp_result, cpp_result_clear)

static bool run_in(const char *folder, const char *text, cpp_result *result, GError **error)
{
    g_autofree char *input = g_build_filename(folder, LANGUAGE_SOURCE_NAME, NULL);
    g_autofree char *output = g_build_filename(folder, "output", NULL);
    const char *words[] = {"cpp",
                           "-undef",
                           "-nostdinc",
                           "-w",
                           "-fno-diagnostics-show-caret",
                           "-ftrack-macro-expansion=0",
                           "-fmax-errors=20",
                           "-fno-extended-identifiers",
                           "-x",
                           "c",
                           LANGUAGE_SOURCE_NAME,
                           "output",
                           NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    g_autoptr(GError) cause = NULL;
    int status = 0;
    bool ran = g_file_set_contents_full(input, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause) &&
               g_spawn_sync(folder, (char **)words, environment, G_SPAWN_SEARCH_PATH, set_limits,
                            GSIZE_TO_POINTER(strlen(text)), NULL, &result->diagnostics, &status, &cause);
    if (ran && status == 0)
        result->output = file_read(output, NULL, NULL);
    else if (ran)
        result->hit_limit =
            g_regex_match_simple("^(cpp|cc1|\\S*-cpp\\S*): .*(signal|memory)|^virtual memory|File too large",
                                 result->diagnostics, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    unlink(input);
    unlink(output);
    return ran || fail(error, ERROR_NO_DEVICE, "there is no C preprocessor: %s (install cpp)", cause->message);
}

static bool run(const char *text, cpp_result *result, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *folder = g_dir_make_tmp("assay-XXXXXX", &cause);
    if (!folder)
        return fail(error, ERROR_INPUT, "%s", cause->message);
    bool ran = run_in(folder, text, result, error);
    rmdir(folder);
    return ran;
}

static bool refuse_endless(GError **error)
{
    return fail(error, ERROR_INPUT, LANGUAGE_SOURCE_NAME ": its macros expand without end: past %d MiB or %d s",
                MAX_GROWTH >> 20, MAX_SECONDS);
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
    g_auto(cpp_result) result = {0};
    if (!check_no_includes(text, error) || !run(text, &result, error))
        return NULL;
    if (result.output)
        return restore_lines(result.output);
    if (result.hit_limit)
        refuse_endless(error);
    else
        error_set(error, ERROR_INPUT, "%s", g_strstrip(result.diagnostics));
    return NULL;
}

bool preprocess_check_ends(const char *text, GError **error)
{
    /* cpp would count each of GLSL's own directives as an error. */
    g_autoptr(GRegex) foreign =
        g_regex_new("^[ \\t]*#[ \\t]*(version|extension|error|include)\\b.*", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(foreign, text, -1, 0, "", 0, NULL);
    g_auto(cpp_result) result = {0};
    return !run(plain, &result, NULL) || !result.hit_limit || refuse_endless(error);
}
