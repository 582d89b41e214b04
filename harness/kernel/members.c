/* Matches the settings of a [params] section with the members that a shader declares. */
#include "kernel/members.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/fit.h"
#include "kernel/language.h"
#include "kernel/member_names.h"

enum { BLOCK_ALIGNMENT = 16 };

typedef struct {
    const program_request *request;
    const GArray *settings;
    bool *matched;    /* by setting */
    GPtrArray *known; /* the names that would have matched */
    GArray *sources;
} matcher;

static const member_setting *setting_at(const matcher *m, size_t index)
{
    return &g_array_index(m->settings, member_setting, index);
}

/* As a shader would spell it: params.shape[1]. */
static char *full_path(const dev_resource *holder, const dev_member *member)
{
    return g_strconcat(holder->name, g_ascii_isalpha(*member->path) || *member->path == '_' ? "." : "", member->path,
                       NULL);
}

/* How many characters of the path follow the name: 0 for the scalar itself, more for what holds it, or -1. */
static int distance_in(const char *path, bool is_component, const char *name)
{
    static const char COMPONENTS[] = "xyzw";
    size_t length = strlen(name);
    if (g_str_has_prefix(path, name))
        return !path[length] || strchr(".[", path[length]) ? (int)strlen(path + length) : -1;
    const char *index = strrchr(path, '[');
    if (!is_component || length != (size_t)(index - path) + strlen(".x") || strncmp(path, name, index - path) != 0)
        return -1;
    return name[length - 2] == '.' && name[length - 1] == COMPONENTS[index[1] - '0'] ? 0 : -1;
}

/* Ranks a setting as the source of a scalar: the lowest wins, and -1 never does. */
static int rank_of(const char *name, const dev_resource *holder, const dev_member *member)
{
    if (*name == '*')
        return INT_MAX;
    g_autofree char *full = full_path(holder, member);
    int bare = distance_in(member->path, member->is_component, name);
    int qualified = distance_in(full, member->is_component, name);
    return bare >= 0 ? 2 * bare + 1 : qualified >= 0 ? 2 * qualified : -1;
}

static void note_known(matcher *m, const dev_resource *holder, const dev_member *member)
{
    size_t length = strcspn(member->path, ".[");
    g_autofree char *first = length ? g_strndup(member->path, length) : g_strdup(holder->name);
    const char *name = g_intern_string(first);
    if (!g_ptr_array_find(m->known, name, NULL))
        g_ptr_array_add(m->known, (char *)name);
}

static bool check_kind(const matcher *m, const member_source *source, const char *path, GError **error)
{
    const manifest_item *item = &setting_at(m, source->setting)->values.at[source->item];
    bool is_float = item->kind == ITEM_REAL_VARIABLE || (item->kind == ITEM_FLOAT_LITERAL && item->bits);
    if (!is_float || dev_param_is_float(source->type))
        return true;
    return fail_at(m->request->kernel, item->line, error, "'%s' is a float, but %s declares %s as an integer",
                   item->text, request_path(m->request), path);
}

/* `taken` counts, by setting, the scalars of this block that it has covered. */
static bool assign_scalar(matcher *m, const dev_resource *holder, const dev_member *member, uint32_t base,
                          uint32_t *taken, GError **error)
{
    member_source source = {.type = member->type, .offset = base + member->offset};
    int best = -1;
    for (guint i = 0; i < m->settings->len; i++) {
        int rank = rank_of(setting_at(m, i)->name, holder, member);
        if (rank < 0)
            continue;
        if (best < 0 || rank < best) {
            best = rank;
            source.setting = i;
            source.item = MIN(taken[i], setting_at(m, i)->values.count - 1);
        }
        taken[i]++;
        m->matched[i] = true;
    }
    note_known(m, holder, member);
    if (!holder->used)
        return true;
    g_autofree char *path = full_path(holder, member);
    if (best < 0) {
        const program_request *r = m->request;
        return fail_at(r->kernel, r->pass->members_line, error,
                       "nothing sets %s, which %s declares: give it a value, or add * = 0", path, request_path(r));
    }
    g_array_append_val(m->sources, source);
    return check_kind(m, &source, path, error);
}

/* Notes only the first scalar that is left unset, in *unset: a misspelt name is the better thing to report. */
static bool assign_block(matcher *m, const dev_resource *holder, uint32_t base, GError **unset, GError **error)
{
    const program_request *r = m->request;
    if (holder->used && !holder->members)
        return fail_at(r->kernel, r->pass->members_line, error,
                       "the members of %s in %s cannot be named: it has no fixed layout of up to %d bytes",
                       holder->name, request_path(r), DEV_PARAMS_BYTES);
    g_autofree uint32_t *taken = g_new0(uint32_t, m->settings->len + 1);
    for (guint i = 0; holder->members && i < holder->members->len; i++)
        assign_scalar(m, holder, &g_array_index(holder->members, dev_member, i), base, taken, *unset ? NULL : unset);
    for (guint i = 0; i < m->settings->len; i++) {
        const member_setting *setting = setting_at(m, i);
        size_t count = setting->values.count;
        bool fills = *setting->name == '*' || (count == 1 && g_str_equal(setting->values.at->text, "0"));
        if (taken[i] && taken[i] != count && !fills)
            return fail_at(r->kernel, setting->values.line, error, "%s is given %zu value%s, but has %u in %s",
                           setting->name, count, count == 1 ? "" : "s", taken[i], request_path(r));
    }
    return true;
}

/* A member that this variant of the shader lacks may belong to another pass, or stand under an #if. A driver of GLSL ES
 * also drops what is not used. */
static bool check_names(const matcher *m, GError **error)
{
    const kernel *k = m->request->kernel;
    bool may_lack = request_varies(m->request) || k->language->takes_uniforms;
    g_autoptr(GHashTable) declared = NULL;
    g_ptr_array_add(m->known, NULL);
    for (guint i = 0; i < m->settings->len; i++) {
        const member_setting *setting = setting_at(m, i);
        if (m->matched[i] || *setting->name == '*')
            continue;
        if (may_lack && !declared)
            declared = member_names_read(k);
        if (declared && member_names_cover(declared, setting->name))
            continue;
        if (m->known->len == 1)
            error_set(error, ERROR_INPUT, "it declares no params, and so no member '%s'", setting->name);
        else
            text_unknown("member", setting->name, (const char *const *)m->known->pdata, error);
        return request_blame(m->request, setting->values.line, error);
    }
    return true;
}

static uint32_t block_bytes(const dev_resource *holder)
{
    uint32_t end = 0;
    for (guint i = 0; holder->used && holder->members && i < holder->members->len; i++) {
        const dev_member *member = &g_array_index(holder->members, dev_member, i);
        end = MAX(end, member->offset + dev_param_bytes(member->type));
    }
    return round_up(end, 4);
}

/* The push constants come first in a command's params, and then a part for each buffer. */
static bool assign_blocks(matcher *m, const dev_interface *shader, dev_program *program, GError **unset, GError **error)
{
    const pass *p = m->request->pass;
    program->params = shader->uniforms;
    program->params.bytes = block_bytes(&shader->push);
    if (shader->push.members || shader->push.block.words)
        if (!assign_block(m, &shader->push, 0, unset, error))
            return false;
    uint32_t end = program->params.bytes;
    for (size_t slot = 0; slot < p->slots.count; slot++) {
        if (p->bindings[slot].kind != BIND_PARAMS)
            continue;
        dev_params_part *part = &program->parts[slot];
        *part = (dev_params_part){.is_own = true, .offset = round_up(end, BLOCK_ALIGNMENT)};
        for (guint i = 0; i < shader->resources->len; i++) {
            const dev_resource *view = &g_array_index(shader->resources, dev_resource, i);
            if (view->set || view->binding != slot)
                continue;
            if (!assign_block(m, view, part->offset, unset, error))
                return false;
            part->bytes = MAX(part->bytes, block_bytes(view));
        }
        end = part->offset + part->bytes;
    }
    return end <= DEV_PARAMS_BYTES ||
           fail_at(m->request->kernel, p->members_line, error, "the params take %u bytes in all, and may take %d", end,
                   DEV_PARAMS_BYTES);
}

GArray *members_assign(const program_request *request, const dev_interface *shader, dev_program *program,
                       GError **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(member_source));
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autofree bool *matched = g_new0(bool, request->pass->members->len + 1);
    matcher m = {
        .request = request, .settings = request->pass->members, .matched = matched, .known = known, .sources = sources};
    g_autoptr(GError) unset = NULL;
    if (!assign_blocks(&m, shader, program, &unset, error) || !check_names(&m, error))
        return NULL;
    if (!unset)
        return g_steal_pointer(&sources);
    g_propagate_error(error, g_steal_pointer(&unset));
    return NULL;
}

bool members_store(const pass *p, const GArray *sources, const expression_scope *scope, uint8_t *params, GError **error)
{
    for (guint i = 0; i < sources->len; i++) {
        const member_source *source = &g_array_index(sources, member_source, i);
        const member_setting *setting = &g_array_index(p->members, member_setting, source->setting);
        if (!fit_value(&setting->values.at[source->item], scope, source->type, params + source->offset, error))
            return false;
    }
    return true;
}
