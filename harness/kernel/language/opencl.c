/* OpenCL C. The driver tells a kernel's arguments, but not which of them it uses. */
#include "kernel/language.h"
#include "kernel/loop_watch.h"
#include "kernel/request.h"

static bool check_demands(const outline *source, const dev_info *device, GError **error)
{
    uint32_t features = (token_occurs(source->directives, "cl_khr_fp16") ? DEV_F16 : 0) |
                        (token_occurs(source->directives, "cl_khr_fp64") ? DEV_F64 : 0) |
                        (token_occurs(source->directives, "cl_khr_subgroups") ? DEV_SUBGROUPS : 0);
    if (token_find_pair(source->used, "sub_group_* get_sub_group_*", "(") >= 0)
        features |= DEV_SUBGROUPS;
    return dev_check_features(device, features, error);
}

static bool add_argument(const outline *source, dev_interface *shader, uint32_t position, GError **error)
{
    const dev_argument *a = &g_array_index(shader->arguments, dev_argument, position);
    dev_block *params = &shader->push.block;
    if (a->passed == DEV_BY_VALUE) {
        if (a->size && a->size != 4)
            return fail(error, ERROR_INPUT, "the argument '%s %s' is not an int, a uint or a float, as each param is",
                        a->type, a->name);
        dev_block_add(params, params->words, 1, a->is_float);
        return true;
    }
    if (a->passed == DEV_LOCAL_POINTER)
        return fail(error, ERROR_INPUT,
                    "%s is a __local argument, which a manifest cannot size: declare it in the kernel", a->name);
    if (params->words)
        return fail(error, ERROR_INPUT, "the pointer %s follows a scalar, but the params must come last", a->name);
    dev_resource buffer = {.name = a->name,
                           .kind = a->read_only || a->passed == DEV_CONSTANT_POINTER ? DEV_SLOT_READ : DEV_SLOT_WRITE,
                           .binding = position,
                           .used = source->entry && token_occurs(source->entry->body, a->name),
                           .block.open = true};
    g_array_append_val(shader->resources, buffer);
    return true;
}

static bool reflect(const program_request *request, const outline *source, dev_interface *shader, GError **error)
{
    for (uint32_t i = 0; i < shader->arguments->len; i++)
        if (!add_argument(source, shader, i, error))
            return request_blame(request, request->pass->source_line, error);
    shader->push.used = !shader->partial;
    return true;
}

static GBytes *add_loop_watch(dev_program *program, const dev_interface *shader, int slot)
{
    if (shader->partial)
        return NULL;
    g_autoptr(GString) buffers = g_string_new(NULL), values = g_string_new(NULL), names = g_string_new(NULL);
    for (guint i = 0; i < shader->arguments->len; i++) {
        const dev_argument *a = &g_array_index(shader->arguments, dev_argument, i);
        const char *space = a->passed == DEV_CONSTANT_POINTER ? "__constant" : "__global";
        if ((int)i < slot)
            g_string_append_printf(buffers, "%s void *assay_%u, ", space, i);
        else
            g_string_append_printf(values, ", %s assay_%u", a->type, i);
        g_string_append_printf(names, "%sassay_%u", i ? ", " : "", i);
    }
    GString *text = g_string_new(program->data);
    g_string_append_printf(text, "__kernel void assay_watched(%svolatile __global uint *assay_watch%s) { %s(%s); ",
                           buffers->str, values->str, program->entry, names->str);
    loop_watch_append(text, "uint");
    program->entry = "assay_watched";
    return g_string_free_to_bytes(g_string_append(text, "}\n"));
}

const kernel_language language_opencl = {
    .title = "OpenCL C",
    .word = "opencl",
    .endings = {".cl"},
    .code = DEV_CODE_OPENCL_C,
    .first_line = "#line 2 \"" LANGUAGE_SOURCE_NAME "\"",
    .place_pattern = "(?:\\S*" LANGUAGE_SOURCE_NAME "|<kernel>|<source>):(\\d+)",
    .needs_local = "an OpenCL kernel",
    .slot_noun = "argument",
    .inline_params = "its arguments after the buffers",
    .check_demands = check_demands,
    .reflect = reflect,
    .add_loop_watch = add_loop_watch,
};
