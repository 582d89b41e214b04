#include "base/option.h"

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
        *(o->output ? o->output : o->text) = text;
    return true;
}
