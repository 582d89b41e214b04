/* Reads the sections [params] and [params PASS]. */
#include <string.h>

#include "kernel/expression.h"
#include "kernel/manifest_read.h"

/* The NAME of a section [WORD NAME]. */
static const char *label_of(const ini_section *section)
{
    const char *end = section->name + strcspn(section->name, " \t");
    return end + strspn(end, " \t");
}

static const ini_section *find_section(const kernel *k, const char *word, const char *label)
{
    for (size_t i = 0; i < k->manifest->sections->len; i++) {
        const ini_section *section = ini_section_at(k->manifest->sections, i);
        if (g_str_has_prefix(section->name, word) && g_str_equal(label_of(section), label))
            return section;
    }
    return NULL;
}

bool members_check_sections(const kernel *k, GError **error)
{
    for (size_t i = 0; i < k->manifest->sections->len; i++) {
        const ini_section *section = ini_section_at(k->manifest->sections, i);
        const char *label = label_of(section);
        if (!ini_is_params(section))
            continue;
        if (find_section(k, "params", label) != section)
            return fail_at(k, section->line, error, "[%s] has begun already", section->name);
        if (*label && !find_section(k, "pass", label))
            return fail_at(k, section->line, error, "there is no [pass %s]", label);
    }
    return true;
}

static bool read_setting(kernel *k, const ini_entry *entry, member_setting *setting, GError **error)
{
    static const char PATH[] = "^(\\*|[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*|\\[(0|[1-9]\\d*)\\])*)$";
    if (!g_regex_match_simple(PATH, entry->key, 0, 0))
        return fail(error, ERROR_INPUT, "'%s' is not a member, such as n, shape.x or sizes[2]", entry->key);
    g_auto(GStrv) texts = ini_list(entry->value);
    size_t count = g_strv_length(texts);
    if (!count)
        return fail(error, ERROR_INPUT, "%s has no value", entry->key);
    if (count > 1 && *entry->key == '*')
        return fail(error, ERROR_INPUT, "* takes one value, for every member that is not named");
    manifest_item *items = manifest_keep(k->manifest, g_new0(manifest_item, count));
    *setting = (member_setting){.name = entry->key, .values = {.at = items, .count = count, .line = entry->line}};
    for (size_t i = 0; i < count; i++) {
        items[i] = (manifest_item){.text = manifest_keep(k->manifest, g_strdup(texts[i])), .line = entry->line};
        if (!expression_check(k, &items[i], true, error))
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const member_setting *)a)->name, ((const member_setting *)b)->name);
}

bool members_read(kernel *k, pass *p, const ini_section *section, bool takes_shared, GError **error)
{
    const ini_section *own = *label_of(section) ? find_section(k, "params", label_of(section)) : NULL;
    const ini_section *sections[] = {takes_shared ? find_section(k, "params", "") : NULL, own};
    if (!sections[0] && !own)
        return true;
    p->members = g_array_new(false, false, sizeof(member_setting));
    g_ptr_array_add(k->manifest->arrays, p->members);
    p->members_line = (own ? own : sections[0])->line;
    for (size_t s = 0; s < G_N_ELEMENTS(sections); s++)
        for (guint i = 0; sections[s] && i < sections[s]->entries->len; i++) {
            const ini_entry *entry = ini_entry_at(sections[s], i);
            if (own && sections[s] != own && ini_find(own, entry->key))
                continue;
            member_setting setting;
            if (!read_setting(k, entry, &setting, error))
                return manifest_blame(k, entry->line, error);
            g_array_append_val(p->members, setting);
        }
    g_array_sort(p->members, compare_names); /* the order of the lines is no part of a kernel's hash */
    return true;
}
