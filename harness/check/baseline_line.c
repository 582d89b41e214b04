#include "check/baseline_line.h"

#include <string.h>

#include "base/file.h"
#include "base/regex.h"
#include "base/text.h"

/* Of several names for one expectation, the first is written. */
static const struct {
    const char *name;
    expectation kind;
} statuses[] = {
    {"Fail", EXPECT_FAIL},           {"Crash", EXPECT_CRASH},
    {"Timeout", EXPECT_TIMEOUT},     {"ExpectedFail", EXPECT_ANY_FAILURE},
    {"Missing", EXPECT_MISSING},     {"Skip", EXPECT_SKIP},
    {"Flake", EXPECT_FLAKE},         {"KnownFlake", EXPECT_FLAKE},
    {"Pass", EXPECT_PASS},           {"Warn", EXPECT_PASS},
    {"UnexpectedPass", EXPECT_PASS},
};

/* A spreadsheet may put semicolons or tabs between the fields, quote them, and add empty ones. */
#define NEXT_FIELD "\\s*[,;\\t]\\s*"
static const char NO_TEST[] = "^\"?#|^[\\s\",;]*$|" NEXT_FIELD "\"?status\"?(" NEXT_FIELD "|$)";
static const char FIELDS[] =
    "^(?<test>.*?)" NEXT_FIELD "\"?\\s*(?|UnexpectedImprovement\\((?<status>\\w+)\\)|(?<status>[a-z]+))"
    "\\s*\"?(?:" NEXT_FIELD "\"?(?:[0-9.][-+0-9.,e]*+s?)?\"?)*+$";

const char *expectation_name(expectation kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (statuses[i].kind == kind)
            return statuses[i].name;
    return NULL;
}

GStrv baseline_read_lines(const char *path, GError **error)
{
    size_t size = 0;
    g_autofree char *text = file_read(path, &size, error);
    if (!text)
        return NULL;
    if (strlen(text) != size)
        return fail_null(error, ERROR_INPUT, "%s has NUL bytes, as UTF-16 does: save it as UTF-8", path);
    GStrv lines = g_regex_split_simple("\r*\n|\r", g_strchomp(text) + text_mark_length(text), G_REGEX_RAW, 0);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}

static char *unquoted(const char *field)
{
    size_t length = strlen(field);
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return g_strdup(field);
    return g_strstrip(g_strndup(field + 1, length - 2));
}

char *baseline_line_parse(const char *line, expectation *kind, GError **error)
{
    static GRegex *no_test, *fields; /* a baseline may have many thousands of lines */
    if (g_once_init_enter(&fields)) {
        const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
        no_test = g_regex_new(NO_TEST, flags, 0, NULL);
        g_once_init_leave(&fields, g_regex_new(FIELDS, flags, 0, NULL));
    }
    *kind = EXPECT_NOTHING;
    if (g_regex_match(no_test, line, 0, NULL))
        return g_strdup(line);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(fields, line, 0, &match))
        return fail_null(error, ERROR_INPUT, "'%s' is not `test,status`", line);

    const char *names[G_N_ELEMENTS(statuses) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        names[i] = statuses[i].name;
    g_autofree char *test = g_match_info_fetch_named(match, "test");
    g_autofree char *status = g_match_info_fetch_named(match, "status");
    int index = text_choose("status", status, names, error);
    if (index < 0)
        return NULL;
    *kind = statuses[index].kind;
    return unquoted(test);
}

static bool is_name_of(const char *name, const document_device *device)
{
    const dev_info *info = &device->info;
    g_autofree char *prefix = g_strconcat(device->api, ":", NULL);
    if (g_str_has_prefix(name, prefix)) {
        const char *part = name + strlen(prefix);
        bool is_index = g_ascii_string_to_unsigned(part, 10, 0, DEV_MAX_DEVICES, NULL, NULL);
        return *part && !is_index && (strcasestr(info->name, part) || strcasestr(info->driver, part));
    }
    g_auto(GStrv) halves = g_strsplit(info->name, " (", 2);
    return *name && *halves && (g_ascii_strcasecmp(name, info->name) == 0 || g_ascii_strcasecmp(name, *halves) == 0);
}

/* The text that a plain pattern, such as ^vulkan:llvmpipe.*, stands for. */
static char *without_syntax(const char *pattern)
{
    return regex_replace("^\\^|\\.\\*$|\\\\(?=\\W)", pattern, "");
}

/* A device's name may hold slashes, so the longest start that fits is taken. */
size_t baseline_line_names(const char *text, bool is_pattern, const document_device *device)
{
    for (size_t length = strlen(text); length > 0; length--) {
        if (text[length] != '/' && (text[length] || !is_pattern))
            continue;
        g_autofree char *start = g_strndup(text, length);
        g_autofree char *name = is_pattern ? without_syntax(start) : g_strdup(start);
        if (!g_str_equal(name, device->info.id) && is_name_of(name, device))
            return length;
    }
    return 0;
}
