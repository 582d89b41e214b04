/* Lists the scalars of a SPIR-V block, with SPIRV-Cross. */
#include "device/spirv_cross.h"

enum { MAX_NESTING = 32 }; /* valid SPIR-V has no cycles, but a file may */

typedef struct {
    spvc_compiler compiler;
    GArray *members;
} walk;

/* A member of a struct, or an element of one that is an array. */
typedef struct {
    spvc_type_id parent;
    unsigned index;
    unsigned dimensions; /* of the array that are left, which the library lists from the innermost */
    uint64_t offset, stride;
    const char *path;
    int depth;
} place;

static bool add_struct(const walk *w, spvc_type_id id, place at);

static int scalar_type(spvc_type type)
{
    /* clang-format off */
    switch (spvc.type_get_basetype(type)) {
    case SPVC_BASETYPE_INT8: return DEV_PARAM_I8;
    case SPVC_BASETYPE_UINT8: return DEV_PARAM_U8;
    case SPVC_BASETYPE_INT16: return DEV_PARAM_I16;
    case SPVC_BASETYPE_UINT16: return DEV_PARAM_U16;
    case SPVC_BASETYPE_INT32: return DEV_PARAM_I32;
    case SPVC_BASETYPE_UINT32: return DEV_PARAM_U32;
    case SPVC_BASETYPE_INT64: return DEV_PARAM_I64;
    case SPVC_BASETYPE_UINT64: return DEV_PARAM_U64;
    case SPVC_BASETYPE_FP16: return DEV_PARAM_F16;
    case SPVC_BASETYPE_FP32: return DEV_PARAM_F32;
    case SPVC_BASETYPE_FP64: return DEV_PARAM_F64;
    default: return -1;
    }
    /* clang-format on */
}

/* A scalar, a vector or a matrix. */
static bool add_numbers(const walk *w, spvc_type type, place at)
{
    int scalar = scalar_type(type);
    uint32_t rows = spvc.type_get_vector_size(type), columns = spvc.type_get_columns(type);
    if (scalar < 0 || rows > 4 || columns > 4)
        return false;
    uint64_t stride = spvc.compiler_get_member_decoration(w->compiler, at.parent, at.index, SpvDecorationMatrixStride);
    bool by_rows =
        columns > 1 && spvc.compiler_has_member_decoration(w->compiler, at.parent, at.index, SpvDecorationRowMajor);
    for (uint64_t column = 0; column < columns; column++) {
        g_autofree char *path = columns > 1 ? g_strdup_printf("%s[%d]", at.path, (int)column) : g_strdup(at.path);
        dev_members_add(w->members, path, scalar, rows, 0);
        for (uint64_t row = 0, size = dev_param_bytes(scalar); row < rows; row++) {
            uint64_t offset = at.offset + (by_rows ? row * stride + column * size : column * stride + row * size);
            if (offset + size > DEV_PARAMS_BYTES)
                return false;
            g_array_index(w->members, dev_member, w->members->len - rows + row).offset = offset;
        }
    }
    return w->members->len <= DEV_PARAMS_BYTES;
}

static uint32_t array_length(const walk *w, spvc_type type, unsigned dimension)
{
    uint32_t length = spvc.type_get_array_dimension(type, dimension);
    if (spvc.type_array_dimension_is_literal(type, dimension))
        return length;
    spvc_constant constant = spvc.compiler_get_constant_handle(w->compiler, length);
    return constant ? spvc.constant_get_scalar_u32(constant, 0, 0) : 0;
}

static bool add_member(const walk *w, spvc_type type, place at)
{
    if (!at.dimensions && spvc.type_get_basetype(type) == SPVC_BASETYPE_STRUCT)
        return add_struct(w, spvc.type_get_base_type_id(type), at);
    if (!at.dimensions)
        return add_numbers(w, type, at);
    uint32_t length = array_length(w, type, --at.dimensions);
    place element = at;
    if (at.dimensions)
        element.stride /= MAX(array_length(w, type, at.dimensions - 1), 1);
    for (uint32_t i = 0; i < length; i++) {
        g_autofree char *path = g_strdup_printf("%s[%u]", at.path, i);
        element.path = path;
        element.offset = at.offset + i * at.stride;
        if (!add_member(w, type, element))
            return false;
    }
    return length > 0;
}

static bool add_struct(const walk *w, spvc_type_id id, place at)
{
    spvc_type structure = spvc.compiler_get_type_handle(w->compiler, id);
    unsigned count = structure && at.depth < MAX_NESTING ? spvc.type_get_num_member_types(structure) : 0;
    for (unsigned i = 0; i < count; i++) {
        spvc_type_id type_id = spvc.type_get_member_type(structure, i);
        spvc_type type = spvc.compiler_get_type_handle(w->compiler, type_id);
        if (!type)
            return false;
        /* A module without names gets those that spirv-cross would print. */
        const char *name = spvc.compiler_get_member_name(w->compiler, id, i), *dot = *at.path ? "." : "";
        g_autofree char *path =
            *name ? g_strconcat(at.path, dot, name, NULL) : g_strdup_printf("%s%s_m%u", at.path, dot, i);
        place member = {
            .parent = id,
            .index = i,
            .dimensions = spvc.type_get_num_array_dimensions(type),
            .offset = at.offset + spvc.compiler_get_member_decoration(w->compiler, id, i, SpvDecorationOffset),
            .stride = spvc.compiler_get_decoration(w->compiler, type_id, SpvDecorationArrayStride),
            .path = path,
            .depth = at.depth + 1,
        };
        if (!add_member(w, type, member))
            return false;
    }
    return count > 0;
}

GArray *spirv_members(spvc_compiler compiler, spvc_type_id block)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(dev_member));
    const walk w = {.compiler = compiler, .members = members};
    return add_struct(&w, block, (place){.path = ""}) ? g_steal_pointer(&members) : NULL;
}
