/* WGSL. wgpu tells nothing of a shader, so its whole interface is read from the text. */
#include <string.h>

#include "base/memory.h"
#include "kernel/language/wgsl.h"
#include "kernel/language/wgsl_layout.h"
#include "kernel/loop_watch.h"

enum { MAX_NESTING = 16 };

/* A macro is a constant, and so one that the manifest did not ask for gives way to the source's own. */
static char *write_macros(const GPtrArray *macros, size_t n_unasked, const char *source)
{
    g_autoptr(GArray) tokens = token_read(source, 0);
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < macros->len; i++) {
        g_auto(GStrv) macro = g_strsplit(macros->pdata[i], " ", 2);
        const char *name = macro[0], *value = macro[1];
        if (i >= n_unasked ||
            (token_occurs(tokens, name) && token_find_pair(tokens, "const override fn var", name) < 0))
            g_string_append_printf(lines, "const %s = %s;\n", name, value);
    }
    return g_string_free(lines, false);
}

/* The words of a scalar or a vector of 32-bit components, such as f32, vec2u or vec4<f32>. 0 for any other type. */
static uint32_t plain_words(const GArray *type, bool *is_float)
{
    const token *first = token_at(type, 0), *component = token_at(type, 2);
    if (type->len == 1 && token_is(first, "f32 i32 u32")) {
        *is_float = token_is(first, "f32");
        return 1;
    }
    bool short_form = type->len == 1 && token_is(first, "vec2f vec3f vec4f vec2i vec3i vec4i vec2u vec3u vec4u");
    bool long_form = type->len == 4 && token_is(first, "vec2 vec3 vec4") && token_is(component, "f32 i32 u32");
    *is_float = short_form ? g_str_has_suffix(first->text, "f") : token_is(component, "f32");
    return short_form || long_form ? first->text[strlen("vec")] - '0' : 0;
}

/* Adds a type to a block, which is left open at the first thing whose layout is not plain. */
static void add_type(const outline *source, const GArray *type, int depth, dev_block *block)
{
    bool is_float = false;
    uint32_t words = plain_words(type, &is_float);
    if (words) {
        dev_block_add(block, round_up(block->words, words == 3 ? 4 : words), words, is_float);
        return;
    }
    block->open = true;
    gssize close = (gssize)type->len - 1, comma = close;
    while (comma > 0 && !token_is(token_at(type, comma), ","))
        comma--;
    int64_t count = outline_number(source, type, comma + 1, close);
    if (!token_is(token_at(type, 0), "array") || !token_is(token_at(type, close), ">") || count < 0 ||
        depth == MAX_NESTING)
        return;
    g_autoptr(GArray) element_type = token_slice(type, 2, comma);
    dev_block element = {0};
    add_type(source, element_type, depth + 1, &element);
    /* Padding is not counted, so the size may only be too small. */
    block->words += (uint32_t)MIN((uint64_t)element.words * count, UINT32_MAX / 8);
}

static dev_block measure(const outline *source, const GArray *type)
{
    dev_block block = {0};
    const outline_item *structure = outline_find(source, OUTLINE_BLOCK, token_at(type, 0)->text);
    const GArray *body = structure ? structure->body : NULL;
    if (!body)
        add_type(source, type, 0, &block);
    for (gssize from = 1, to; body && from + 1 < body->len && !block.open; from = to + 1) {
        to = token_find_outside(body, from, ", ; }");
        /* An attribute may move the member, and leaves the block open. */
        bool has_attribute = !token_is(token_at(body, from + 1), ":");
        g_autoptr(GArray) member_type = token_slice(body, has_attribute ? to : from + 2, to);
        add_type(source, member_type, 0, &block);
    }
    return block;
}

/* Reads `attributes var<space, access> name: type`. */
static void read_variable(const outline *source, const outline_item *item, dev_interface *shader)
{
    const GArray *head = item->head;
    gssize keyword = token_find(head, "var"), colon = token_find_outside(head, keyword, ":");
    g_autoptr(GArray) space = token_slice(head, keyword + 1, colon - 1), type = token_slice(head, colon + 1, head->len);
    const char *name = token_at(head, colon - 1)->text;
    bool understood = item->kind == OUTLINE_DECLARATION && type->len && !token_occurs(type, "@ :");
    bool used = understood && token_occurs(source->used, name);
    if (used && token_occurs(space, "workgroup"))
        shader->shared_bytes += (uint64_t)measure(source, type).words * 4;
    if (!token_occurs(head, "binding"))
        return;

    int64_t group = outline_argument(source, head, wgsl_attribute(head, "group"));
    int64_t slot = outline_argument(source, head, wgsl_attribute(head, "binding"));
    if (!understood || group < 0 || slot < 0) {
        shader->partial = true;
        return;
    }
    dev_resource resource = {.name = name, .set = group, .binding = slot, .used = used, .block = measure(source, type)};
    resource.members = wgsl_members(source, type);
    if (token_occurs(space, "uniform"))
        resource.kind = DEV_SLOT_PARAMS_UNIFORM;
    else if (space->len)
        resource.kind = token_occurs(space, "read_write") ? DEV_SLOT_WRITE : DEV_SLOT_READ;
    g_array_append_val(shader->resources, resource);
}

static void read_workgroup_size(const outline *source, uint32_t local[3])
{
    const GArray *head = source->entry->head;
    gssize at = wgsl_attribute(head, "workgroup_size");
    for (int axis = 0; at >= 0 && axis < 3; axis++) {
        local[axis] = token_is(token_at(head, at), ")") ? 1 : MAX(outline_argument(source, head, at), 0);
        at = token_find_outside(head, at, ", )");
        if (token_is(token_at(head, at), ","))
            at++;
    }
}

static bool uses_subgroups(const outline *source)
{
    for (gssize at = 0; at < source->used->len; at++) {
        const char *name = token_at(source->used, at)->text;
        if (g_str_has_prefix(name, "subgroup") && g_ascii_isupper(name[strlen("subgroup")]) &&
            token_is(token_at(source->used, at + 1), "(") && !outline_find(source, OUTLINE_FUNCTION, name))
            return true;
    }
    gssize builtin = source->entry ? token_find_pair(source->entry->head, "(", "subgroup_*") : -1;
    return builtin >= 0 && token_is(token_at(source->entry->head, builtin - 1), "builtin");
}

void wgsl_read_interface(const outline *source, const char *entry, dev_interface *shader)
{
    shader->partial = source->broken;
    for (guint i = 0; i < source->items->len; i++) {
        const outline_item *item = source->items->pdata[i];
        if (item->kind == OUTLINE_FUNCTION && wgsl_attribute(item->head, "compute") >= 0)
            g_ptr_array_add(shader->entries, (char *)item->name);
        if (token_occurs(item->head, "var"))
            read_variable(source, item, shader);
        if (item->kind == OUTLINE_VALUE && token_occurs(item->body, "var")) /* a semicolon is missing */
            shader->partial = true;
        if (token_is(token_at(item->head, 0), "enable") && token_occurs(item->head, "f16"))
            shader->features |= DEV_F16;
    }
    if (uses_subgroups(source))
        shader->features |= DEV_SUBGROUPS;
    if (!source->broken && dev_interface_find_entry(shader, entry))
        read_workgroup_size(source, shader->local);
}

static bool reflect(const program_request *request, const outline *source, dev_interface *shader, GError **error)
{
    if (!wgsl_apply_overrides(request, source, error))
        return false;
    wgsl_read_interface(source, request->pass->entry, shader);
    return true;
}

/* An entry point cannot be called, so its body moves to a function that starts where the body did. */
static GBytes *add_loop_watch(dev_program *program, const dev_interface *shader G_GNUC_UNUSED, int slot)
{
    const char *original = program->data;
    g_autoptr(outline) source = outline_read(original, program->entry);
    if (!source->entry)
        return NULL;
    const GArray *head = source->entry->head;
    g_autoptr(GString) parameters = g_string_new(NULL), arguments = g_string_new(NULL);
    for (gssize at = token_find(head, "fn"); at < head->len; at++) {
        if (!token_is(token_at(head, at + 1), ":"))
            continue;
        g_string_append_printf(arguments, "%s, ", token_at(head, at)->text);
        for (gssize end = token_find_outside(head, at, ", )"); at < end; at++)
            g_string_append_printf(parameters, "%s ", token_at(head, at)->text);
        g_string_append(parameters, ", ");
    }
    size_t body = token_at(source->entry->body, 0)->end;
    GString *text = g_string_new_len(original, (gssize)body);
    g_string_append_printf(text, " assay_main(%s); ", arguments->str);
    loop_watch_append(text, "var");
    g_string_append_printf(text, "} fn assay_main(%s) {%s", parameters->str, original + body);
    g_string_append_printf(text, "@group(0) @binding(%d) var<storage, read_write> assay_watch: array<u32>;\n", slot);
    return g_string_free_to_bytes(text);
}

/* A place as wgpu gives it, the margin of a line that it quotes, and a place as the preprocessor gives it. */
#define PLACE "(?|(?<=\u2500 )[^\\n]*?:(\\d+)(?=:\\d)|(\\d+)(?= \u2502)|" LANGUAGE_SOURCE_NAME ":(\\d+))"

#define COMMON_FIELDS                                                                                                  \
    .title = "WGSL", .word = "wgsl", .endings = {".wgsl"}, .code = DEV_CODE_WGSL, .nests_comments = true,              \
    .place_pattern = PLACE, .slot_noun = "binding", .inline_params = "its push constants",                             \
    .unbound_params = "WGSL has no push constants: add params to the bindings", .prepare = wgsl_prepare,               \
    .set_constants = wgsl_set_constants, .check_demands = wgsl_check_demands, .reflect = reflect,                      \
    .sketch = wgsl_sketch, .add_loop_watch = add_loop_watch

static const kernel_language preprocessed = {COMMON_FIELDS, .first_line = "", .names_types = true};

const kernel_language language_wgsl = {
    COMMON_FIELDS,
    .lacks_preprocessor = true,
    .preprocessed = &preprocessed,
    .write_macros = write_macros,
};
