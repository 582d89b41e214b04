/* WGSL's `enable`, `requires` and `diagnostic`, which must stand before all else. */
#include <string.h>

#include "kernel/language/wgsl.h"
#include "kernel/preprocess.h"

static void blank(char *text, const token *first, const token *last)
{
    for (size_t i = first->start; i < last->end; i++)
        if (text[i] != '\n')
            text[i] = ' ';
}

/* wgpu has subgroups as a feature of the device, and refuses the standard's name for them. */
static void drop_subgroups(char *text, const GArray *tokens, gssize first, gssize end)
{
    for (gssize at = first + 1; at < end; at++) {
        if (!token_is(token_at(tokens, at), "subgroups"))
            continue;
        gssize last = at + token_is(token_at(tokens, at + 1), ",");
        if (at == first + 1 && last + 1 == end)
            blank(text, token_at(tokens, first), token_at(tokens, end));
        else
            blank(text, token_at(tokens, at), token_at(tokens, last));
    }
}

static char *preprocess_for(const program_request *r, const char *text, GError **error)
{
    g_autoptr(GPtrArray) fixed = g_ptr_array_new();
    for (size_t i = 0; i < r->pass->defines.count; i++)
        g_ptr_array_add(fixed, (char *)r->pass->defines.at[i].name);
    for (size_t i = 0; i < r->kernel->tunables->len; i++)
        g_ptr_array_add(fixed, (char *)g_array_index(r->kernel->tunables, kernel_tunable, i).name);
    g_ptr_array_add(fixed, NULL);
    return preprocess(text, (const char *const *)fixed->pdata, error);
}

char *wgsl_prepare(const program_request *request, const char *original, GError **error)
{
    const kernel *k = request->kernel;
    g_autofree char *text =
        k->language->lacks_preprocessor ? g_strdup(original) : preprocess_for(request, original, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) tokens = token_read(text, 0);
    GString *moved = g_string_new(NULL);
    for (gssize at = 0; at < tokens->len; at++) {
        const token *first = token_at(tokens, at);
        bool starts_item = at == 0 || token_is(token_at(tokens, at - 1), "; }");
        gssize end =
            starts_item && token_is(first, "enable requires diagnostic") ? token_find_outside(tokens, at, ";") : -1;
        const token *last = token_at(tokens, end);
        if (last->kind == TOKEN_END)
            continue;
        if (token_is(first, "enable"))
            drop_subgroups(text, tokens, at, end);
        if (k->manifest->prelude) { /* whose declarations come before the source's directives */
            g_string_append_len(moved, text + first->start, (gssize)(last->end - first->start));
            blank(text, first, last);
        }
    }
    g_strdelimit(moved->str, "\n", ' ');
    return g_string_free(g_string_append(moved, text), false);
}

bool wgsl_check_demands(const outline *source, const char *refusal G_GNUC_UNUSED, const dev_info *device G_GNUC_UNUSED,
                        GError **error)
{
    for (guint i = 0; i < source->items->len; i++) {
        const GArray *head = ((const outline_item *)source->items->pdata[i])->head;
        gssize extension = token_is(token_at(head, 0), "enable") ? token_find(head, "chromium_*") : -1;
        if (extension >= 0)
            return fail(error, ERROR_UNSUPPORTED, "wgpu lacks %s", token_at(head, extension)->text);
    }
    return true;
}
