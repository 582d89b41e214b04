#include "device/params.h"

#include "base/memory.h"

bool dev_params_add(dev_params *params, const char *name, dev_param_type type, uint32_t width, GError **error)
{
    if (width != 1 && width != 2 && width != 4)
        return fail(error, ERROR_INPUT, "a param has 1, 2 or 4 components, not %u", width);
    uint32_t size = width * (type == DEV_PARAM_U64 || type == DEV_PARAM_I64 ? 8 : 4);
    uint32_t offset = round_up(params->bytes, size);
    if (params->count == DEV_MAX_PARAMS || offset + size > DEV_PARAMS_BYTES)
        return fail(error, ERROR_INPUT, "a program has at most %d params, in %d bytes", DEV_MAX_PARAMS,
                    DEV_PARAMS_BYTES);
    params->at[params->count++] =
        (dev_param){.name = name, .type = type, .width = width, .offset = offset, .size = size};
    params->bytes = offset + size;
    return true;
}
