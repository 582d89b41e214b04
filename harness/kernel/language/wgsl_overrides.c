/* Matches a manifest's constants with WGSL's overrides. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kernel/language/wgsl.h"

const char *wgsl_override_name(const outline_item *item)
{
    gssize keyword = token_find(item->head, "override");
    return keyword < 0 ? NULL : token_at(item->head, keyword + 1)->text;
}

/* -1 if it has none. */
static int64_t override_id(const outline *source, const outline_item *item)
{
    return outline_argument(source, item->head, wgsl_attribute(item->head, "id"));
}

static bool sets(const manifest_item *constant, const outline *source, const outline_item *item)
{
    const char *name = wgsl_override_name(item);
    return name && (constant->name ? g_str_equal(constant->name, name) : override_id(source, item) == constant->id);
}

static const outline_item *find_override(const outline *source, const manifest_item *constant, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        if (sets(constant, source, item))
            return item;
        if (wgsl_override_name(item))
            g_ptr_array_add(names, (char *)wgsl_override_name(item));
    }
    if (!constant->name)
        return fail_null(error, ERROR_INPUT, "it has no override with @id(%u)", constant->id);
    if (!names->len)
        return fail_null(error, ERROR_INPUT, "it has no override %s, nor any other", constant->name);
    g_ptr_array_add(names, NULL);
    text_unknown("override", constant->name, (const char *const *)names->pdata, error);
    return NULL;
}

/* The type that it declares, or that a lone literal gives it. Empty if that is not plain to see. */
static const char *override_type(const outline_item *item)
{
    gssize colon = token_find(item->head, ":");
    if (colon >= 0)
        return token_at(item->head, colon + 1)->text;
    const token *literal = token_at(item->body, 0);
    if (item->body->len != 1 || literal->kind != TOKEN_NUMBER)
        return "";
    if (g_str_has_suffix(literal->text, "u"))
        return "u32";
    return literal->text[strspn(literal->text, G_CSET_DIGITS "i")] ? "" : "i32";
}

static bool read_value(const program_request *r, size_t index, const outline_item *item, double *value, GError **error)
{
    const manifest_item *constant = &r->pass->constants.at[index];
    const char *type = override_type(item);
    uint32_t word = r->settings->constants[index];
    if (constant->kind == ITEM_INTEGER) {
        *value = g_str_equal(type, "u32") ? (double)word : (double)(int32_t)word;
        return true;
    }
    float real;
    memcpy(&real, &word, sizeof real);
    *value = real;
    return !g_strv_contains((const char *const[]){"u32", "i32", "bool", NULL}, type) ||
           fail(error, ERROR_INPUT, "'%s' is a float, but %s is %s", constant->text, wgsl_override_name(item), type);
}

bool wgsl_set_constants(const program_request *request, dev_program *program, GError **error)
{
    g_autoptr(outline) source = outline_read(program->data, program->entry);
    if (source->broken) /* the compiler will say why */
        program->n_constants = 0;
    for (size_t i = 0; i < program->n_constants; i++) {
        const outline_item *item = find_override(source, &request->pass->constants.at[i], error);
        if (!item || !read_value(request, i, item, &program->constants[i].number, error))
            return false;
        int64_t id = override_id(source, item);
        g_autofree char *key = id < 0 ? g_strdup(wgsl_override_name(item)) : g_strdup_printf("%" PRId64, id);
        program->constants[i].key = g_intern_string(key);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (program->constants[earlier].key == program->constants[i].key)
                return fail(error, ERROR_INPUT, "%s is set twice", wgsl_override_name(item));
    }
    return true;
}

bool wgsl_apply_overrides(const program_request *request, const outline *source, GError **error)
{
    const manifest_list *constants = &request->pass->constants;
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        const char *name = wgsl_override_name(item);
        size_t given = 0;
        while (given < constants->count && !sets(&constants->at[given], source, item))
            given++;
        if (given < constants->count) {
            bool is_integer = constants->at[given].kind == ITEM_INTEGER;
            outline_give(source, name, is_integer ? (int32_t)request->settings->constants[given] : -1);
        } else if (name && item->kind == OUTLINE_DECLARATION && source->entry &&
                   (token_occurs(source->used, name) || token_occurs(source->entry->head, name))) {
            return fail_at(request->kernel, constants->line, error,
                           "%s needs a value for its override %s: add %s=... to 'constants'", request_path(request),
                           name, name);
        }
    }
    return true;
}
