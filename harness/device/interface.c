#include "device/interface.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

const char *const dev_param_type_names[] = {"u32", "i32", "f32", "u64", "i64", "f64",
                                            "u16", "i16", "f16", "u8",  "i8",  NULL};

uint32_t dev_param_bytes(dev_param_type type)
{
    static const uint8_t bytes[] = {4, 4, 4, 8, 8, 8, 2, 2, 2, 1, 1, [DEV_PARAM_LOCAL_BYTES] = 4};
    return bytes[type];
}

bool dev_param_is_float(dev_param_type type)
{
    return type == DEV_PARAM_F16 || type == DEV_PARAM_F32 || type == DEV_PARAM_F64;
}

bool dev_params_add(dev_params *params, const char *name, dev_param_type type, uint32_t width, GError **error)
{
    if (width != 1 && width != 2 && width != 4)
        return fail(error, ERROR_INPUT, "a param has 1, 2 or 4 components, not %u", width);
    uint32_t size = width * dev_param_bytes(type);
    uint32_t offset = round_up(params->bytes, size);
    if (params->count == DEV_MAX_PARAMS || offset + size > DEV_PARAMS_BYTES)
        return fail(error, ERROR_INPUT, "a program has at most %d params, in %d bytes", DEV_MAX_PARAMS,
                    DEV_PARAMS_BYTES);
    params->at[params->count++] =
        (dev_param){.name = name, .type = type, .width = width, .offset = offset, .size = size};
    params->bytes = offset + size;
    return true;
}

uint64_t dev_params_local_bytes(const dev_params *params, const uint8_t *block)
{
    uint64_t total = 0;
    for (const dev_param *param = params->at; param < params->at + params->count; param++) {
        uint32_t bytes = 0;
        if (param->type == DEV_PARAM_LOCAL_BYTES)
            memcpy(&bytes, block + param->offset, sizeof bytes);
        total += bytes;
    }
    return total;
}

dev_argument_source dev_argument_at(const dev_params *params, size_t n_slots, size_t position)
{
    size_t before = 0; /* params before the position */
    for (; before < params->count; before++) {
        size_t own_position = before + n_slots - params->at[before].slots_after;
        if (own_position == position)
            return (dev_argument_source){.param = &params->at[before]};
        if (own_position > position)
            break;
    }
    return (dev_argument_source){.slot = position - before};
}

void dev_members_add(GArray *members, const char *path, dev_param_type type, uint32_t width, uint32_t offset)
{
    for (uint32_t i = 0; i < width; i++) {
        g_autofree char *own = width > 1 ? g_strdup_printf("%s[%u]", path, i) : g_strdup(path);
        dev_member member = {.path = g_intern_string(own),
                             .type = type,
                             .offset = offset + i * dev_param_bytes(type),
                             .is_component = width > 1};
        g_array_append_val(members, member);
    }
}

void dev_resource_clear(void *resource)
{
    g_clear_pointer(&((dev_resource *)resource)->members, g_array_unref);
}

void dev_block_add(dev_block *block, uint32_t offset, uint32_t words, bool is_float)
{
    block->members++;
    block->words = MAX(block->words, offset + words);
    for (uint32_t word = offset; word < MIN(offset + words, 64); word++)
        *(is_float ? &block->floats : &block->integers) |= (uint64_t)1 << word;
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

void dev_argument_describe_type(dev_argument *argument)
{
    static const struct {
        const char *name;
        uint32_t size;
        bool is_float;
    } scalars[] = {{"char", 1},       {"short", 2},       {"int", 4},         {"long", 8},
                   {"half", 2, true}, {"float", 4, true}, {"double", 8, true}};
    const char *name = *argument->type == 'u' ? argument->type + 1 : argument->type;
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (!g_str_has_prefix(name, scalars[i].name))
            continue;
        const char *digits = name + strlen(scalars[i].name);
        uint64_t width = 1;
        if (*digits && !g_ascii_string_to_unsigned(digits, 10, 2, 16, &width, NULL))
            return;
        argument->width = width == 3 ? 4 : width;
        argument->size = scalars[i].size * argument->width;
        argument->is_float = scalars[i].is_float;
    }
}
