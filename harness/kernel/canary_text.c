#include <string.h>

#include "kernel/canary.h"
#include "kernel/scan.h"

/* The same statements serve all three languages. */
static void add_walk(GString *text, const char *declare)
{
    g_string_append_printf(text,
                           "%s assay_at = %du; %s assay_sum = 0u; "
                           "while (true) { assay_at = assay_canary[assay_at]; assay_sum += assay_at; "
                           "if (assay_at >= %du) { break; } } "
                           "if (assay_sum != %du) { assay_canary[0] = %du; } ",
                           declare, CANARY_FIRST, declare, CANARY_END, CANARY_SUM, CANARY_HIT);
}

static GString *in_glsl(const char *source, int slot)
{
    g_autofree char *renamed = scan_replace(source, "\\bmain\\b", "assay_kernel");
    GString *text = g_string_new(renamed);
    g_string_append_printf(text, "layout(std430, binding = %d) buffer AssayCanary { highp uint assay_canary[]; }; ",
                           slot);
    g_string_append(text, "void main() { assay_kernel(); ");
    add_walk(text, "highp uint");
    return g_string_append(text, "}\n");
}

static GString *in_opencl(const program_request *r, const char *source, const shader_interface *shader, int slot)
{
    GString *text = g_string_new(source);
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_string_append(text, "__kernel void " CANARY_OPENCL_ENTRY "(");
    for (int i = 0; i < slot; i++) {
        g_string_append_printf(text, "%s void *assay_buffer%d, ",
                               shader->bindings[i].constant ? "__constant" : "__global", i);
        g_string_append_printf(arguments, "%sassay_buffer%d", i ? ", " : "", i);
    }
    g_string_append(text, "volatile __global uint *assay_canary");
    for (size_t i = 0; pass_params_slot(r->pass) < 0 && i < r->pass->params.count; i++) {
        bool real = shader->partial ? r->pass->params.at[i].kind != TERM_INTEGER : shader->push.block.floats >> i & 1;
        g_string_append_printf(text, ", %s assay_param%zu", real ? "float" : "uint", i);
        g_string_append_printf(arguments, ", assay_param%zu", i);
    }
    g_string_append_printf(text, ") { %s(%s); ", r->pass->entry, arguments->str);
    add_walk(text, "uint");
    return g_string_append(text, "}\n");
}

/* An entry point cannot be called, so its body moves to a function that starts where the body did. */
static GString *in_wgsl(const char *entry, const char *source, int slot)
{
    g_autoptr(scan) s = scan_new(source, KERNEL_WGSL, entry);
    g_autofree char *list = s->entry ? scan_capture(s->entry->head, "\\bfn\\s+\\w+\\s*\\((.*)\\)") : NULL;
    if (!list)
        return NULL;
    g_autofree char *parameters = scan_replace(list, "@\\s*\\w+\\s*" SCAN_PARENTHESES "|\\n", " ");
    g_autofree char *arguments = scan_replace(parameters, ":[^,]*", "");
    GString *text = g_string_new_len(source, (gssize)s->entry->body_at);
    g_string_append_printf(text, " assay_kernel(%s); ", arguments);
    add_walk(text, "var");
    g_string_append_printf(text, "} fn assay_kernel(%s) {%s", parameters, source + s->entry->body_at);
    g_string_append_printf(text, "@group(0) @binding(%d) var<storage, read_write> assay_canary: array<u32>;\n", slot);
    return text;
}

GBytes *canary_in_text(const program_request *request, const char *text, const shader_interface *shader, int slot,
                       GError **error)
{
    kernel_language language = request->kernel->language;
    GString *watched = language == KERNEL_GLSL_ES    ? in_glsl(text, slot)
                       : language == KERNEL_OPENCL_C ? in_opencl(request, text, shader, slot)
                                                     : in_wgsl(request->pass->entry, text, slot);
    if (!watched)
        return fail_null(error, ERROR_UNSUPPORTED, "the entry point of %s cannot be made out", shader_path(request));
    return g_string_free_to_bytes(watched);
}
