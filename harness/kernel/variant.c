#include "kernel/variant.h"

#include "kernel/expanded.h"
#include "kernel/fit.h"
#include "kernel/language.h"
#include "kernel/program.h"

static void variant_clear(void *variant)
{
    g_free(((kernel_variant *)variant)->macros);
}

GArray *kernel_variants_new(void)
{
    GArray *variants = g_array_new(false, false, sizeof(kernel_variant));
    g_array_set_clear_func(variants, variant_clear);
    return variants;
}

static void add_once(GArray *variants, kernel_variant v)
{
    for (guint i = 0; i < variants->len; i++) {
        const kernel_variant *known = &g_array_index(variants, kernel_variant, i);
        if (known->source == v.source && g_str_equal(known->entry, v.entry) && g_str_equal(known->macros, v.macros)) {
            variant_clear(&v);
            return;
        }
    }
    g_array_append_val(variants, v);
}

void kernel_variants_add(GArray *variants, const kernel *k, const dev_info *device, const op_shape *shape)
{
    const expression_scope scope = {.kernel = k, .device = device, .shape = shape};
    for (const pass *p = k->manifest->passes; p < k->manifest->passes + k->manifest->n_passes; p++) {
        pass_values values;
        if (!fit_pass(p, &scope, &values, NULL) || !values.runs)
            continue;
        const program_request request = {.kernel = k, .pass = p, .settings = &values.settings, .device = device};
        const char *entry = k->manifest->portable ? "main" : p->entry;
        add_once(variants, (kernel_variant){.source = p->source, .entry = entry, .macros = program_macros(&request)});
    }
}

GBytes *kernel_variant_compile(const kernel_variant *variant, const kernel *k, const dev_info *device)
{
    if (!k->language->compile)
        return NULL;
    g_autoptr(expanded_source) whole = expanded_new(k, variant->source, variant->macros, 0);
    return k->language->compile(whole->text->str, device, NULL);
}
