#include "device/interface.h"

#include "base/text.h"

void dev_block_add(dev_block *block, uint32_t offset, uint32_t words, bool is_float)
{
    block->members++;
    block->words = MAX(block->words, offset + words);
    for (uint32_t word = offset; is_float && word < MIN(offset + words, 64); word++)
        block->floats |= (uint64_t)1 << word;
}

dev_interface dev_interface_empty(void)
{
    return (dev_interface){.entries = g_ptr_array_new(),
                           .resources = g_array_new(false, false, sizeof(dev_resource)),
                           .arguments = g_array_new(false, false, sizeof(dev_argument))};
}

void dev_interface_clear(dev_interface *interface)
{
    g_ptr_array_unref(interface->entries);
    g_array_unref(interface->resources);
    g_array_unref(interface->arguments);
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
