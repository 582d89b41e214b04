#include "base/option.h"

#include "base/file.h"
#include "base/text.h"

static bool set_choice(const option *o, const char *name, const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const option_choice *choice = o->choices; choice->name; choice++)
        g_ptr_array_add(names, (void *)choice->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *what = g_strconcat(name, " type", NULL);
    int index = text_choose(what, text, (const char *const *)names->pdata, error);
    if (index >= 0)
        *o->choice = o->choices[index].value;
    return index >= 0;
}

static const char **text_of(const option *o)
{
    if (o->input)
        return o->input;
    return o->output ? o->output : o->text;
}

bool option_set(const option *o, const char *name, const char *text, GError **error)
{
    if (o->flag)
        return text_boolean(name, text, o->flag, error);
    if (o->choice)
        return set_choice(o, name, text, error);
    if (o->real)
        return text_real(name, text, o->real, error);
    if (o->seconds)
        return text_real(name, text, o->seconds, error) &&
               (*o->seconds >= 0 || fail(error, ERROR_INPUT, "%s cannot be negative", name));
    int64_t number = 0;
    if (o->count && !text_integer(name, text, o->low, o->high ? o->high : INT32_MAX, &number, error))
        return false;
    if (o->count)
        *o->count = (size_t)number;
    else
        *text_of(o) = text;
    return true;
}

/* A kernel or a suite is a file only if its name says so. */
static bool names_file(const option *o, const char *value, const char *path)
{
    bool is_file = value && (o->input || o->output || g_str_has_suffix(value, ".ini"));
    return is_file && file_is_same(value, path);
}

static bool uses_file(const option *o, const char *path)
{
    for (char **value = o->list ? *o->list : NULL; value && *value; value++)
        if (names_file(o, *value, path))
            return true;
    return text_of(o) && names_file(o, *text_of(o), path);
}

bool option_check_outputs(const option *options, size_t count, char *const *inputs, GError **error)
{
    for (const option *o = options; o < options + count; o++) {
        const char *path = o->output ? *o->output : NULL;
        if (!path || g_str_equal(path, "-"))
            continue;
        for (const option *other = options; other < options + count; other++)
            if (other != o && uses_file(other, path))
                return fail(error, ERROR_INPUT, "%s is both %s and %s: one would replace the other", path, o->syntax,
                            other->syntax);
        for (char *const *input = inputs; input && *input; input++)
            if (file_is_same(*input, path))
                return fail(error, ERROR_INPUT, "%s is an input, which %s would replace", path, o->syntax);
    }
    return true;
}
