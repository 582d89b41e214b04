#include "bench/sweep.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const char TOO_MANY[] = "'%s' makes more than %d shapes";

static bool add_range(GPtrArray *settings, const char *name, const char *range, GError **error)
{
    g_autofree char *first = g_strdup(range);
    char *last = strstr(first, "..");
    *last = '\0';
    last += 2;
    char *step_text = strpbrk(last, "*+");
    bool multiplies = step_text && *step_text == '*';
    if (step_text)
        *step_text++ = '\0';
    int64_t from = 0, to = 0, step = 1;
    if (!text_integer("its start", g_strstrip(first), multiplies, UINT32_MAX, &from, error) ||
        !text_integer("its end", g_strstrip(last), from, UINT32_MAX, &to, error) ||
        (step_text && !text_integer("its step", g_strstrip(step_text), 1 + multiplies, INT32_MAX, &step, error))) {
        g_prefix_error(error, "the range %s=%s: ", name, range);
        return false;
    }
    for (int64_t value = from; value <= to; value = multiplies ? value * step : value + step) {
        if (settings->len == SWEEP_MAX_SHAPES)
            return fail(error, ERROR_INPUT, TOO_MANY, range, SWEEP_MAX_SHAPES);
        g_ptr_array_add(settings, g_strdup_printf("%s=%" PRId64, name, value));
    }
    return true;
}

/* "m=1|4..5" gives "m=1", "m=4" and "m=5". */
static bool add_field(GPtrArray *settings, const char *field, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(field, "=", 2);
    if (!halves[1] || !*halves[1]) {
        g_ptr_array_add(settings, g_strdup(field));
        return true;
    }
    g_auto(GStrv) values = g_strsplit(halves[1], "|", -1);
    for (char **value = values; *value; value++) {
        if (!strstr(*value, ".."))
            g_ptr_array_add(settings, g_strconcat(halves[0], "=", *value, NULL));
        else if (!add_range(settings, halves[0], *value, error))
            return false;
    }
    return true;
}

GStrv sweep_expand(const char *text, GError **error)
{
    g_auto(GStrv) shapes = g_strdupv((char *[]){"", NULL});
    g_auto(GStrv) fields = g_strsplit_set(text, ",:", -1);
    for (char **field = fields; *field; field++) {
        if (!*g_strstrip(*field))
            continue;
        g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
        if (!add_field(settings, *field, error))
            return NULL;
        size_t count = (size_t)g_strv_length(shapes) * settings->len;
        if (count > SWEEP_MAX_SHAPES)
            return fail_null(error, ERROR_INPUT, TOO_MANY, text, SWEEP_MAX_SHAPES);
        GStrv longer = g_new0(char *, count + 1);
        for (size_t i = 0; i < count; i++) {
            const char *head = shapes[i / settings->len];
            longer[i] = g_strconcat(head, *head ? "," : "", settings->pdata[i % settings->len], NULL);
        }
        g_strfreev(shapes);
        shapes = longer;
    }
    return g_steal_pointer(&shapes);
}
