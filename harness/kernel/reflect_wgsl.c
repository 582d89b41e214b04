/* Reads the buffers and the entry point of WGSL from its text. */
#include <string.h>

#include "kernel/reflect.h"
#include "kernel/scan.h"

enum { MAX_NESTING = 16 };

#define ATTRIBUTES "(?:@\\w+\\s*(?:\\((?:[^()]|\\([^()]*\\))*\\)\\s*)?)*"

/* Adds a type to a block, which is left open at the first thing whose layout is not plain. */
static void add_type(const scan *s, const char *type, int depth, shader_block *block)
{
    g_auto(GStrv) plain = scan_groups(type, "^\\s*(?|()([fiu])32|vec([234])(?|([fiu])|\\s*<\\s*([fiu])32\\s*>))\\s*$");
    g_auto(GStrv) array = scan_groups(type, "^\\s*array\\s*<(.*),([^<>,]*)>\\s*$");
    if (block->open)
        return;
    if (plain) {
        uint32_t words = *plain[1] ? *plain[1] - '0' : 1;
        shader_block_add(block, words, words == 3 ? 4 : words, *plain[2] == 'f');
        return;
    }
    shader_block element = {0};
    int64_t count = array && depth < MAX_NESTING ? scan_number(s, array[2]) : -1;
    if (count > 0)
        add_type(s, array[1], depth + 1, &element);
    /* Padding is not counted, so the size may only be too small. */
    block->words += (uint32_t)MIN((uint64_t)element.words * MAX(count, 0), UINT32_MAX / 8);
    block->open = true;
}

static shader_block measure(const scan *s, const char *type)
{
    shader_block block = {0};
    SCAN_EACH(item, s) {
        g_autofree char *name = item->body ? scan_capture(item->head, "^struct\\s+(\\w+)") : NULL;
        if (g_strcmp0(name, type) != 0)
            continue;
        g_autofree char *marked = scan_replace(item->body, ",(?=\\s*(@|\\w+\\s*:|$))", ";");
        g_auto(GStrv) members = expr_split(marked, ";");
        for (char **member = members; *member; member++) {
            g_autofree char *member_type = scan_capture(*member, "^\\w+\\s*:(.*)");
            add_type(s, member_type ? member_type : "", 0, &block);
        }
        return block;
    }
    add_type(s, type, 0, &block);
    return block;
}

static int64_t attribute(const scan *s, const char *head, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("@\\s*%s\\s*\\(([^,)]*)", name);
    g_autofree char *value = scan_capture(head, pattern);
    return value ? scan_number(s, value) : -1;
}

static bool read_variable(const scan *s, const scan_item *item, shader_interface *shader, GError **error)
{
    g_auto(GStrv) parts =
        scan_groups(item->head, "^" ATTRIBUTES "var\\b\\s*(<[^<>]*>|)\\s*(\\w+)\\s*:\\s*([^@:]*[^@:\\s])\\s*$");
    int64_t group = attribute(s, item->head, "group"), slot = attribute(s, item->head, "binding");
    bool used = parts && scan_mentions(s->reached->str, parts[2]);
    if (used && scan_mentions(parts[1], "workgroup"))
        shader->shared_bytes += (uint64_t)measure(s, parts[3]).words * 4;
    if (!scan_mentions(item->head, "binding"))
        return true;
    if (!parts || item->body || group < 0 || slot < 0) {
        shader->partial = true;
        return true;
    }
    if (group || slot >= DEV_MAX_BINDINGS || !*parts[1])
        return !used || shader_unbindable(parts[2], error);
    shader_binding found = {.kind = scan_mentions(parts[1], "uniform")      ? DEV_SLOT_PARAMS_UNIFORM
                                    : scan_mentions(parts[1], "read_write") ? DEV_SLOT_WRITE
                                                                            : DEV_SLOT_READ,
                            .used = used,
                            .block = measure(s, parts[3])};
    g_strlcpy(found.name, parts[2], sizeof found.name);
    shader_binding_merge(&shader->bindings[slot], &found);
    return true;
}

static void read_entry(const scan *s, shader_interface *shader)
{
    g_autofree char *list = scan_capture(s->entry->head, "@\\s*workgroup_size\\s*\\(([^()]*)\\)");
    g_auto(GStrv) sizes = expr_split(list ? list : "", ",");
    for (guint d = 0; list && d < 3; d++)
        shader->local[d] = d < g_strv_length(sizes) ? MAX(scan_number(s, sizes[d]), 0) : 1;
    if (scan_matches(s->always, "\\benable\\b[^;]*\\bf16\\b"))
        shader->features |= DEV_F16;
    g_autofree char *own = scan_capture(s->reached->str, "\\b(subgroup[A-Z]\\w*)\\s*\\(");
    g_autofree char *definition = g_strdup_printf("\\bfn\\s+%s\\b", own ? own : "");
    if (scan_matches(s->entry->head, "builtin\\s*\\(\\s*subgroup_") || (own && !scan_matches(s->always, definition)))
        shader->features |= DEV_SUBGROUPS;
}

bool reflect_wgsl(const program_request *request, const char *text, shader_interface *shader, GError **error)
{
    g_autoptr(scan) s = scan_new(text, KERNEL_WGSL, request->pass->entry);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    shader->partial = s->broken;
    SCAN_EACH(item, s) {
        if (item->function && scan_matches(item->head, "@\\s*compute\\b"))
            g_ptr_array_add(entries, item->function);
        if (scan_mentions(item->head, "var") && !read_variable(s, item, shader, error))
            return shader_blame(request, error);
    }
    g_ptr_array_add(entries, NULL);
    if (s->entry && g_strv_contains((const char *const *)entries->pdata, request->pass->entry)) {
        read_entry(s, shader);
        return true;
    }
    return s->broken || shader_lacks_entry(request, (const char *const *)entries->pdata, error);
}
