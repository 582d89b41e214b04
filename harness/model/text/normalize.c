#include "model/text/normalize.h"

#include <stdlib.h>
#include <utf8proc.h>

size_t text_run_length(const char *text, size_t length, bool valid)
{
    size_t at = 0;
    while (at < length) {
        utf8proc_int32_t character;
        utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)text + at, (ssize_t)(length - at), &character);
        if ((width > 0) != valid)
            break;
        at += valid ? (size_t)width : 1;
    }
    return at;
}

/* NFC sorts each row of combining marks in quadratic time, so a row far longer than any script's is cut. */
static size_t composable_length(const char *text, size_t length)
{
    enum { MAX_MARKS = 256 };
    size_t at = 0;
    for (size_t marks = 0; at < length && marks < MAX_MARKS;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)text + at, (ssize_t)(length - at), &character);
        if (width <= 0)
            break;
        at += (size_t)width;
        marks = g_unichar_ismark((gunichar)character) ? marks + 1 : 0;
    }
    return at;
}

static void append(normalizer steps, const char *text, size_t length, GString *out)
{
    for (size_t at = 0; at < length; at++)
        if (steps.marks_spaces && text[at] == ' ')
            g_string_append(out, TEXT_SPACE_MARK);
        else
            g_string_append_c(out, text[at]);
}

/* Returns how much of the text it took. */
static size_t append_composed(normalizer steps, const char *text, size_t length, GString *out)
{
    size_t taken = MAX(composable_length(text, length), 1);
    uint8_t *composed = NULL;
    utf8proc_ssize_t size =
        utf8proc_map((const uint8_t *)text, (ssize_t)taken, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (size >= 0)
        append(steps, (const char *)composed, (size_t)size, out);
    else
        append(steps, text, taken, out);
    free(composed);
    return taken;
}

void normalize(normalizer steps, const char *text, size_t length, GString *out)
{
    g_string_assign(out, length && steps.prepends_mark ? TEXT_SPACE_MARK : "");
    if (!steps.composes)
        append(steps, text, length, out);
    for (size_t at = 0; steps.composes && at < length;)
        at += append_composed(steps, text + at, length - at, out);
}
