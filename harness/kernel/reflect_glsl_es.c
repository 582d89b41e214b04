/* Reads the buffers and uniforms of GLSL ES from its text. */
#include <string.h>

#include "base/text.h"
#include "kernel/reflect.h"
#include "kernel/scan.h"

#define PRECISION "(?:(?:highp|mediump|lowp)\\s+)?"

static int64_t qualifier(const scan *s, const char *head, const char *name, int64_t absent)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\s*=([^,)]*)", name);
    g_autofree char *value = scan_capture(head, pattern);
    return value ? scan_number(s, value) : absent;
}

/* Counts a block's scalars and vectors, up to its first member of another kind. Returns whether the entry point
 * mentions a member. */
static bool read_members(const scan *s, const char *body, shader_block *block)
{
    bool used = false;
    g_auto(GStrv) members = expr_split(body, ";");
    for (char **member = members; *member; member++) {
        g_auto(GStrv) parts =
            scan_groups(*member, "^" PRECISION "(?|(float|u?int)()|([iu]?vec)([234]))\\s+([\\w\\s,]+)$");
        g_autofree char *last = scan_capture(*member, "(\\w+)\\s*(?:\\[.*\\])?$");
        used |= last && scan_mentions(s->reached->str, last);
        block->open |= !parts;
        if (!parts || block->open)
            continue;
        g_auto(GStrv) names = expr_split(parts[3], ",");
        for (char **name = names; *name; name++) {
            uint32_t words = *parts[2] ? *parts[2] - '0' : 1;
            shader_block_add(block, words, words == 3 ? 4 : words, strchr("fv", *parts[1]));
        }
    }
    return used;
}

static bool read_block(const scan *s, const scan_item *item, shader_interface *shader, GError **error)
{
    g_auto(GStrv) parts =
        scan_groups(item->head, "^(?:layout\\s*\\([^()]*\\)|[\\s\\w])*?\\b(buffer|uniform)\\s[\\s\\w]*?(\\w+)\\s*$");
    g_autofree char *instance = item->tail ? scan_capture(item->tail, "^\\s*(\\w*)\\s*$") : NULL;
    int64_t slot = qualifier(s, item->head, "binding", 0);
    if (!parts || !instance || slot < 0) {
        shader->partial = true;
        return true;
    }
    bool read_only = scan_mentions(item->head, "readonly") || scan_mentions(item->body, "readonly");
    shader_binding found = {.kind = *parts[1] == 'u' ? DEV_SLOT_PARAMS_UNIFORM
                                    : read_only      ? DEV_SLOT_READ
                                                     : DEV_SLOT_WRITE,
                            .write_only = scan_mentions(item->head, "writeonly")};
    bool member_used = read_members(s, item->body, &found.block);
    found.used = *instance ? scan_mentions(s->reached->str, instance) : member_used;
    g_strlcpy(found.name, *instance ? instance : parts[2], sizeof found.name);
    if (slot >= DEV_MAX_BINDINGS)
        return !found.used || shader_unbindable(found.name, error);
    shader_binding *place = &shader->bindings[slot];
    if (place->used && found.used &&
        (place->kind == DEV_SLOT_PARAMS_UNIFORM) != (found.kind == DEV_SLOT_PARAMS_UNIFORM))
        return fail(error, ERROR_INPUT, "%s and %s both have binding %d, and a manifest needs a number for each",
                    place->name, found.name, (int)slot);
    shader_binding_merge(place, &found);
    return true;
}

static int uniform_index(const pass *p, const char *name)
{
    for (size_t i = 0; i < p->uniforms.count; i++)
        if (g_str_equal(p->uniforms.at[i].text, name))
            return (int)i;
    return -1;
}

/* Adds the names of a declaration such as `uniform int n, m` to `declared`. */
static bool read_uniforms(const program_request *r, const scan *s, const scan_item *item, shader_interface *shader,
                          GPtrArray *declared, GError **error)
{
    g_auto(GStrv) parts = scan_groups(item->head, "^(?:layout\\s*\\([^()]*\\)\\s*)?uniform\\s+" PRECISION
                                                  "(\\w+)\\s+(\\w+(?:\\s*,\\s*\\w+)*)\\s*$");
    if (!parts) {
        shader->partial = true;
        return true;
    }
    g_auto(GStrv) names = expr_split(parts[2], ",");
    for (char **name = names; *name; name++) {
        int index = uniform_index(r->pass, *name);
        g_ptr_array_add(declared, g_strdup(*name));
        if (index < 0 && scan_mentions(s->reached->str, *name))
            return fail_at(r->kernel, r->pass->uniforms.line, error, "%s uses the uniform %s, which 'uniforms' lacks",
                           shader_path(r), *name);
        if (index >= 0 && g_str_equal(parts[1], "float"))
            shader->push.block.floats |= 1U << index;
    }
    return true;
}

static bool check_uniforms(const program_request *r, GPtrArray *declared, GError **error)
{
    g_ptr_array_add(declared, NULL);
    const char *const *known = (const char *const *)declared->pdata;
    for (size_t i = 0; i < r->pass->uniforms.count; i++)
        if (!g_strv_contains(known, r->pass->uniforms.at[i].text)) {
            text_unknown("uniform", r->pass->uniforms.at[i].text, known, error);
            g_prefix_error(error, "%s: ", shader_path(r));
            return manifest_blame(r->kernel, r->pass->uniforms.line, error);
        }
    return true;
}

bool reflect_glsl_es(const program_request *request, const char *text, shader_interface *shader, GError **error)
{
    g_autoptr(scan) s = scan_new(text, KERNEL_GLSL_ES, "main");
    g_autoptr(GPtrArray) declared = g_ptr_array_new_with_free_func(g_free);
    shader->partial = !s->entry || scan_matches(s->aside, "\\b(buffer|uniform)\\b");
    shader->push = (shader_binding){.used = true, .block.words = request->pass->uniforms.count};
    SCAN_EACH(item, s) {
        if (scan_matches(item->head, "\\blocal_size_[xyz]\\b")) {
            static const char *const axes[] = {"local_size_x", "local_size_y", "local_size_z"};
            for (int d = 0; d < 3; d++)
                shader->local[d] = MAX(qualifier(s, item->head, axes[d], 1), 0);
        }
        if (!scan_matches(item->head, "\\b(buffer|uniform)\\b"))
            continue;
        if (item->body && !read_block(s, item, shader, error))
            return shader_blame(request, error);
        if (!item->body && !read_uniforms(request, s, item, shader, declared, error))
            return false;
    }
    return shader->partial || check_uniforms(request, declared, error);
}
