#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LONGEST_COMPARED = 63 };

text_figure text_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    text_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return figure;
}

text_figure text_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 1 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    text_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", seconds < 10 ? 2 : seconds < 100, seconds, units[unit]);
    return figure;
}

/* The edit distance between two words. Swapping two neighbouring letters counts as one edit. */
static size_t distance(const char *a, const char *b)
{
    size_t n = strnlen(a, LONGEST_COMPARED), m = strnlen(b, LONGEST_COMPARED);
    uint8_t d[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= n; i++)
        for (size_t j = 0; j <= m; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = (uint8_t)(i + j);
                continue;
            }
            int change = d[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            int best = MIN(change, MIN(d[i - 1][j], d[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, d[i - 2][j - 2] + 1);
            d[i][j] = (uint8_t)best;
        }
    return d[n][m];
}

bool text_unknown(const char *what, const char *name, const char *const *known, GError **error)
{
    if (!error) /* the search is slow, and many callers only ask whether a word is known */
        return false;
    const char *nearest = NULL;
    size_t least = (strlen(name) + 1) / 3 + 1;
    for (const char *const *candidate = known; *candidate; candidate++) {
        size_t edits = distance(name, *candidate);
        if (edits < least) {
            least = edits;
            nearest = *candidate;
        }
    }
    if (nearest)
        return fail(error, ERROR_INPUT, "unknown %s '%s': did you mean '%s'?", what, name, nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return fail(error, ERROR_INPUT, "unknown %s '%s' (known: %s)", what, name, *all ? all : "none");
}

int text_choose(const char *what, const char *name, const char *const *known, GError **error)
{
    for (int i = 0; known[i]; i++)
        if (g_ascii_strcasecmp(name, known[i]) == 0)
            return i;
    text_unknown(what, name, known, error);
    return -1;
}

bool text_is_among(const char *word, size_t length, const char *list, char separator)
{
    for (const char *at = list; *at;) {
        const char *end = strchrnul(at, separator);
        if ((size_t)(end - at) == length && memcmp(at, word, length) == 0)
            return true;
        at = *end ? end + 1 : end;
    }
    return false;
}

bool text_integer(const char *what, const char *text, int64_t low, int64_t high, int64_t *value, GError **error)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, low, high, &number, NULL))
        return fail(error, ERROR_INPUT,
                    "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", not '%s'", what, low,
                    high, text);
    *value = number;
    return true;
}

bool text_real(const char *what, const char *text, double *value, GError **error)
{
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return (end != text && !*end && isfinite(*value)) ||
           fail(error, ERROR_INPUT, "%s must be a number, not '%s'", what, text);
}

bool text_seed(const char *text, uint64_t *seed, GError **error)
{
    int64_t number = 1;
    if (g_strcmp0(text, "random") == 0)
        number = g_random_int();
    else if (text && !text_integer("the seed", text, 0, INT64_MAX, &number, error))
        return false;
    *seed = (uint64_t)number;
    return true;
}

bool text_boolean(const char *what, const char *text, bool *value, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = text_choose(what, text, words, NULL);
    *value = index % 2 == 1;
    return index >= 0 || fail(error, ERROR_INPUT, "%s must be true or false, not '%s'", what, text);
}

size_t text_mark_length(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return g_str_has_prefix(text, mark) ? strlen(mark) : 0;
}

char *text_shell_word(const char *word)
{
    bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:,./@")];
    return plain ? g_strdup(word) : g_shell_quote(word);
}
