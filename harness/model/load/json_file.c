#include "model/load/json_file.h"

#include <stdint.h>
#include <string.h>

#include "base/file.h"

enum { MAX_TREE_BYTES = 176 << 20 };

/* Where a scan of JSON stands. */
typedef struct {
    bool quoted, escaped;
} json_scan;

static void step_over(json_scan *scan, char byte)
{
    scan->quoted ^= byte == '"' && !scan->escaped;
    scan->escaped = scan->quoted && byte == '\\' && !scan->escaped;
}

/* At least what Jansson allocates, with malloc's overhead and its tables just after they have doubled. */
static uint64_t tree_bytes(const char *text, size_t length)
{
    static const uint16_t costs[256] = {['{'] = 224, ['['] = 128, ['"'] = 80, [','] = 24, [':'] = 32};
    enum { STRING_BYTE = 4, NUMBER = 32 };
    uint64_t bytes = 0;
    json_scan scan = {0};
    for (size_t i = 0; i < length && bytes <= MAX_TREE_BYTES; i++) {
        if (scan.quoted || g_ascii_isalnum(text[i]))
            bytes += STRING_BYTE;
        if (!scan.quoted && g_ascii_isdigit(text[i]) && (i == 0 || !g_ascii_isdigit(text[i - 1])))
            bytes += NUMBER;
        if (!scan.quoted)
            bytes += costs[(uint8_t)text[i]];
        step_over(&scan, text[i]);
    }
    return bytes;
}

/* Jansson refuses a NUL in a key, and some vocabularies have that token. A noncharacter stands in for it. */
#define NUL_ESCAPE "\\u0000"
#define STAND_IN_ESCAPE "\\uFDD0"
#define STAND_IN "\xEF\xB7\x90"

static char *hide_nuls(const char *text, size_t length)
{
    char *copy = g_memdup2(text, length);
    for (size_t at = 0; at + strlen(NUL_ESCAPE) <= length; at += copy[at] == '\\' ? 2 : 1)
        if (memcmp(copy + at, NUL_ESCAPE, strlen(NUL_ESCAPE)) == 0)
            memcpy(copy + at, STAND_IN_ESCAPE, sizeof STAND_IN_ESCAPE - 1);
    return copy;
}

void json_file_append(GString *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        bool is_nul = length - at >= strlen(STAND_IN) && memcmp(text + at, STAND_IN, strlen(STAND_IN)) == 0;
        g_string_append_c(out, is_nul ? '\0' : text[at]);
        at += is_nul ? strlen(STAND_IN) : 1;
    }
}

json_t *json_file_parse(const char *text, size_t length, GError **error)
{
    bool has_nul = length && length <= MAX_TREE_BYTES && memmem(text, length, NUL_ESCAPE, strlen(NUL_ESCAPE));
    if (length > MAX_TREE_BYTES || tree_bytes(text, length) + (has_nul ? length : 0) > MAX_TREE_BYTES)
        return fail_null(error, ERROR_INPUT, "its JSON would take more than %d MiB to parse", MAX_TREE_BYTES >> 20);
    g_autofree char *copy = has_nul ? hide_nuls(text, length) : NULL;
    json_error_t cause;
    json_auto_t *root = json_loadb(copy ? copy : length ? text : "", length, 0, &cause);
    if (!root)
        return fail_null(error, ERROR_INPUT, "bad JSON at line %d: %s", cause.line, cause.text);
    return json_is_object(root) ? json_incref(root) : fail_null(error, ERROR_INPUT, "its JSON is not an object");
}

/* Python writes numbers that Jansson refuses: integers past 64 bits, as the usual model_max_length is, Infinity and
 * NaN. Each gets a spelling of the same length: a real, or for NaN a text, which no setting takes for a number. Returns
 * the length of the word at `text`. */
static size_t respell_word(char *text)
{
    enum { MOST_DIGITS = 18 };
    size_t digits = strspn(text, "0123456789"), length = strcspn(text, "\",:[]{} \t\r\n");
    if (digits == length && digits > MOST_DIGITS)
        memcpy(text + digits - 2, (char[]){'e', '2'}, 2);
    else if (strncmp(text, "Infinity", 8) == 0)
        memcpy(text, (char[]){'1', '.', '0', '0', 'e', '3', '0', '8'}, 8);
    else if (strncmp(text, "NaN", 3) == 0)
        memcpy(text, (char[]){'"', '?', '"'}, 3);
    return length;
}

static void respell_numbers(char *text)
{
    for (json_scan scan = {0}; *text;)
        if (!scan.quoted && g_ascii_isalnum(*text))
            text += respell_word(text);
        else
            step_over(&scan, *text++);
}

static json_t *read_as_python_writes(const char *path, GError **error)
{
    g_autoptr(GBytes) file = file_map(path, error);
    if (!file)
        return NULL;
    size_t length = MIN(g_bytes_get_size(file), MAX_TREE_BYTES + 1); /* which is enough to be refused */
    g_autoptr(GString) text = g_string_new_len(g_bytes_get_data(file, NULL), (gssize)length);
    respell_numbers(text->str);
    return json_file_parse(text->str, text->len, error);
}

bool folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

json_t *folder_read_json(const char *folder, const char *name, GError **error)
{
    if (!folder_has(folder, name))
        return fail_null(error, ERROR_INPUT, "%s is missing", name);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    json_t *root = read_as_python_writes(path, error);
    if (!root)
        g_prefix_error(error, "%s: ", name);
    return root;
}

const char *json_file_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}
