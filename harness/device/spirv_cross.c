#include "device/spirv_cross.h"

#include "base/library.h"

bool spirv_cross_load(spirv_cross *cross, GError **error)
{
    void *library =
        library_open((const char *[]){"libspirv-cross-c-shared.so.0", NULL}, "libspirv-cross-c-shared0", error);
#define X(name) &&library_symbol(library, "spvc_" #name, &cross->name, error)
    bool loaded = library SPIRV_CROSS_FUNCTIONS(X);
#undef X
    if (!loaded)
        return false;
    return cross->context_create(&cross->context) == SPVC_SUCCESS ||
           fail(error, ERROR_UNSUPPORTED, "SPIRV-Cross is out of memory");
}

void spirv_cross_clear(spirv_cross *cross)
{
    if (cross->context)
        cross->context_destroy(cross->context);
}

bool spirv_cross_parse(spirv_cross *cross, const spirv_module *module, spvc_backend backend)
{
    spvc_parsed_ir parsed;
    if (cross->context_parse_spirv(cross->context, module->words, module->count, &parsed) != SPVC_SUCCESS)
        return false;
    return cross->context_create_compiler(cross->context, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP,
                                          &cross->compiler) == SPVC_SUCCESS;
}

bool spirv_cross_enter(const spirv_cross *cross, const char *entry, spvc_set *used)
{
    if (cross->compiler_set_entry_point(cross->compiler, entry, SpvExecutionModelGLCompute) != SPVC_SUCCESS)
        return false;
    return cross->compiler_get_active_interface_variables(cross->compiler, used) == SPVC_SUCCESS;
}
