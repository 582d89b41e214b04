#include "device/interface.h"

#include "base/memory.h"
#include "base/text.h"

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

void dev_block_add(dev_block *block, uint32_t offset, uint32_t words, bool is_float)
{
    block->members++;
    block->words = MAX(block->words, offset + words);
    for (uint32_t word = offset; is_float && word < MIN(offset + words, 64); word++)
        block->floats |= (uint64_t)1 << word;
}

bool dev_interface_find_entry(dev_interface *interface, const char *name)
{
    interface->lacks_entry = !g_ptr_array_find(interface->entries, g_intern_string(name), NULL);
    return !interface->lacks_entry;
}

bool dev_interface_check_entry(const dev_interface *interface, const char *name, GError **error)
{
    if (!interface->lacks_entry)
        return true;
    g_autoptr(GPtrArray) known = g_ptr_array_copy(interface->entries, NULL, NULL);
    g_ptr_array_add(known, NULL);
    return text_unknown("entry point", name, (const char *const *)known->pdata, error);
}
