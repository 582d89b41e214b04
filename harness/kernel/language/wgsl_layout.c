/* The rules are those of "Alignment and Size" in WGSL's specification. */
#include "kernel/language/wgsl_layout.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_NESTING = 16 };

typedef struct {
    GArray *members; /* from offset 0 */
    uint32_t size, alignment;
} layout;

static void layout_clear(layout *l)
{
    g_clear_pointer(&l->members, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(layout, layout_clear)

static bool lay_out(const outline *source, const GArray *type, int depth, layout *l);

/* Puts a member or an element into what holds it. */
static bool embed(layout *whole, const layout *part, const char *name, uint64_t offset)
{
    if (offset + part->size > DEV_PARAMS_BYTES)
        return false;
    for (guint i = 0; i < part->members->len; i++) {
        dev_member member = g_array_index(part->members, dev_member, i);
        g_autofree char *path = g_strconcat(name, *member.path && *member.path != '[' ? "." : "", member.path, NULL);
        member.path = g_intern_string(path);
        member.offset += offset;
        g_array_append_val(whole->members, member);
    }
    return true;
}

static bool repeat(layout *whole, const layout *element, int64_t count)
{
    uint32_t stride = round_up(element->size, element->alignment);
    for (int64_t i = 0; i < count; i++) {
        g_autofree char *index = g_strdup_printf("[%d]", (int)i);
        if (!embed(whole, element, index, i * stride))
            return false;
    }
    whole->size = count * stride;
    whole->alignment = element->alignment;
    return count > 0;
}

/* A scalar has 1 row and 1 column, and a vector 1 column. */
static bool lay_out_numbers(dev_param_type type, uint32_t rows, uint32_t columns, layout *l)
{
    g_auto(layout) column = {.members = g_array_new(false, false, sizeof(dev_member))};
    layout *vector = columns > 1 ? &column : l;
    dev_members_add(vector->members, "", type, rows, 0);
    vector->size = rows * dev_param_bytes(type);
    vector->alignment = (rows == 3 ? 4 : rows) * dev_param_bytes(type);
    return columns == 1 || repeat(l, &column, columns);
}

/* Reads such as u32, vec4<f32>, vec2u or mat4x4f. */
static bool read_numbers(const outline *source, const GArray *type, int depth, layout *l)
{
    const char *name = token_at(type, 0)->text;
    for (int scalar = 0; dev_param_type_names[scalar]; scalar++)
        if (g_str_equal(name, dev_param_type_names[scalar]))
            return lay_out_numbers(scalar, 1, 1, l);
    if (!g_regex_match_simple("^(vec|mat[234]x)[234][fhiu]?$", name, 0, 0))
        return false;
    uint32_t columns = *name == 'm' ? name[strlen("mat")] - '0' : 1;
    const char *rows = name + (*name == 'm' ? strlen("mat2x") : strlen("vec"));
    static const char SUFFIXES[] = "fhiu";
    static const dev_param_type by_suffix[] = {DEV_PARAM_F32, DEV_PARAM_F16, DEV_PARAM_I32, DEV_PARAM_U32};
    if (rows[1])
        return lay_out_numbers(by_suffix[strchr(SUFFIXES, rows[1]) - SUFFIXES], *rows - '0', columns, l);
    g_autoptr(GArray) component_type = token_slice(type, 2, MIN(3, type->len));
    g_auto(layout) component = {0};
    return lay_out(source, component_type, depth + 1, &component) &&
           lay_out_numbers(g_array_index(component.members, dev_member, 0).type, *rows - '0', columns, l);
}

static bool read_array(const outline *source, const GArray *type, int depth, layout *l)
{
    gssize close = (gssize)type->len - 1, comma = close;
    while (comma > 2 && !token_is(token_at(type, comma), ","))
        comma--;
    if (comma <= 2)
        return false;
    g_autoptr(GArray) element_type = token_slice(type, 2, comma);
    g_auto(layout) element = {0};
    return lay_out(source, element_type, depth + 1, &element) &&
           repeat(l, &element, outline_number(source, type, comma + 1, close));
}

/* Leaves *value alone if the member lacks the attribute. */
static bool read_attribute(const outline *source, const GArray *member, const char *name, uint32_t *value)
{
    gssize at = token_find_pair(member, "@", name);
    int64_t number = at < 0 ? *value : outline_argument(source, member, at + 3);
    *value = number;
    return number > 0 && number <= DEV_PARAMS_BYTES;
}

static bool read_struct(const outline *source, const GArray *body, int depth, layout *l)
{
    for (gssize from = 1, to; from + 1 < body->len; from = to + 1) {
        to = token_find_outside(body, from, ", ; }");
        g_autoptr(GArray) declaration = token_slice(body, from, to);
        gssize colon = token_find_outside(declaration, 0, ":");
        g_autoptr(GArray) type = token_slice(declaration, MIN(colon + 1, declaration->len), declaration->len);
        g_auto(layout) member = {0};
        if (!lay_out(source, type, depth + 1, &member) ||
            !read_attribute(source, declaration, "align", &member.alignment) ||
            !read_attribute(source, declaration, "size", &member.size))
            return false;
        uint32_t offset = round_up(l->size, member.alignment);
        if (!embed(l, &member, token_at(declaration, colon - 1)->text, offset))
            return false;
        l->size = offset + member.size;
        l->alignment = MAX(l->alignment, member.alignment);
    }
    l->size = round_up(l->size, l->alignment);
    return l->members->len > 0;
}

static bool lay_out(const outline *source, const GArray *type, int depth, layout *l)
{
    const char *name = token_at(type, 0)->text;
    if (depth == MAX_NESTING || !type->len)
        return false;
    const outline_item *alias = outline_find(source, OUTLINE_VALUE, name);
    if (alias)
        return lay_out(source, alias->body, depth + 1, l);
    *l = (layout){.members = g_array_new(false, false, sizeof(dev_member)), .alignment = 1};
    const outline_item *structure = outline_find(source, OUTLINE_BLOCK, name);
    if (structure)
        return read_struct(source, structure->body, depth, l);
    return g_str_equal(name, "array") ? read_array(source, type, depth, l) : read_numbers(source, type, depth, l);
}

GArray *wgsl_members(const outline *source, const GArray *type)
{
    g_auto(layout) l = {0};
    return lay_out(source, type, 0, &l) ? g_steal_pointer(&l.members) : NULL;
}
