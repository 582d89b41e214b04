#include "device/spirv_cross.h"

#include "base/library.h"

spirv_cross_functions spvc;

spvc_context spirv_cross_new(GError **error)
{
    void *library =
        library_open((const char *[]){"libspirv-cross-c-shared.so.0", NULL}, "libspirv-cross-c-shared0", error);
    if (!library_load(library, "spvc_", LIBRARY_NAMES(SPIRV_CROSS_FUNCTIONS), &spvc, error))
        return NULL;
    spvc_context context;
    if (spvc.context_create(&context) != SPVC_SUCCESS)
        return fail_null(error, ERROR_UNSUPPORTED, "SPIRV-Cross is out of memory");
    return context;
}

spvc_compiler spirv_cross_parse(spvc_context context, const spirv_module *module, spvc_backend backend)
{
    spvc_parsed_ir parsed;
    spvc_compiler compiler = NULL;
    if (spvc.context_parse_spirv(context, module->words, module->count, &parsed) == SPVC_SUCCESS)
        spvc.context_create_compiler(context, backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler);
    return compiler;
}

spvc_set spirv_cross_enter(spvc_compiler compiler, const char *entry)
{
    spvc_set used = NULL;
    if (spvc.compiler_set_entry_point(compiler, entry, SpvExecutionModelGLCompute) == SPVC_SUCCESS)
        spvc.compiler_get_active_interface_variables(compiler, &used);
    return used;
}
