/* What a portable source needs, beyond its prelude's macros, to be C. */
#include "kernel/translate_c.h"

#include <string.h>

#include "kernel/manifest.h"
#include "kernel/portable.h"
#include "kernel/rewrite.h"
#include "kernel/token.h"

/* A buffer, a param or a workgroup's array. A portable source has it at file scope, and C passes it to functions. */
typedef struct {
    char *name; /* as the source has it: "x", "p.cols" */
    char *declaration;
    bool shared;
    GHashTable *users; /* the names of functions */
} resource;

static void resource_clear(void *data)
{
    resource *r = data;
    g_free(r->name);
    g_free(r->declaration);
    g_hash_table_unref(r->users);
}

static void add_resource(GArray *resources, const char *name, char *declaration, bool shared)
{
    resource r = {.name = g_strdup(name),
                  .declaration = declaration,
                  .shared = shared,
                  .users = g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_append_val(resources, r);
}

/* Takes their declarations out of the text. The kernel's arguments come first, in their order. */
static GArray *take_resources(const kernel *k, char **text)
{
    GArray *resources = g_array_new(false, false, sizeof(resource));
    g_array_set_clear_func(resources, resource_clear);
    const pass *p = k->manifest->passes;
    enum { ROLE = 1, SLOT, TYPE, NAME };
    g_autoptr(GPtrArray) buffers = rewrite_find(*text, "^(IN|OUT)PUT\\((\\d+), (\\w+), (\\w+)\\);\\N*");
    for (int slot = 0; slot < (int)p->slots.count; slot++) {
        if (slot == pass_params_slot(p))
            add_resource(resources, "p", g_strdup("global const Params *p"), false);
        for (guint i = 0; i < buffers->len; i++) {
            char **b = buffers->pdata[i];
            const char *access = g_str_equal(b[ROLE], "IN") ? "const " : "";
            if (g_ascii_strtoll(b[SLOT], NULL, 10) == slot)
                add_resource(resources, b[NAME], g_strdup_printf("global %s%s *%s", access, b[TYPE], b[NAME]), false);
        }
    }
    g_autofree char *members = portable_param_members(k);
    g_autofree char *type = g_strdup_printf("typedef struct %s Params;", members);
    for (guint i = 0; i < buffers->len; i++)
        rewrite_piece(text, ((char **)buffers->pdata[i])[0], i == 0 && pass_params_slot(p) >= 0 ? type : "");

    g_auto(GStrv) params = g_strsplit(k->manifest->portable->params, ",", -1);
    for (size_t i = 0; pass_params_slot(p) < 0 && params[i]; i++) {
        g_autofree char *name = g_strconcat("p.", params[i], NULL);
        add_resource(resources, name, g_strconcat(portable_param_type(k, i), " ", name, NULL), false);
    }

    g_autoptr(GPtrArray) arrays = rewrite_find(*text, "^shared (\\w+ (\\w+)[^;]*);\\N*");
    for (guint i = 0; i < arrays->len; i++) {
        char **array = arrays->pdata[i];
        add_resource(resources, array[2], g_strconcat("local ", array[1], NULL), true);
        rewrite_piece(text, array[0], "");
    }
    return resources;
}

/* A function stands after those that it calls, so one round finds all. */
static void find_users(resource *r, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        char **function = functions->pdata[i];
        bool own = rewrite_has_word(function[0], "\\w \\*?", r->name, "([,)]| =)") && !strchr(r->name, '.');
        own |= rewrite_has_word(function[3], RE_NAME, r->name, " = ");
        bool uses = !own && rewrite_has_word(function[3], RE_NAME, r->name, "\\b");
        for (guint earlier = 0; earlier < i; earlier++) {
            const char *callee = ((char **)functions->pdata[earlier])[1];
            uses |= g_hash_table_contains(r->users, callee) && rewrite_has_word(function[3], RE_NAME, callee, "\\(");
        }
        if (uses)
            g_hash_table_add(r->users, function[1]);
    }
}

/* Adds a function's resources to its parameters, and to the arguments of each call. */
static void pass_resources(char **text, const char *function, const GArray *resources)
{
    g_autoptr(GString) names = g_string_new(NULL), declarations = g_string_new(NULL);
    for (guint i = 0; i < resources->len; i++) {
        const resource *r = &g_array_index(resources, resource, i);
        if (g_hash_table_contains(r->users, function)) {
            g_string_append_printf(names, "%s, ", r->name);
            g_string_append_printf(declarations, "%s, ", r->declaration);
        }
    }
    g_autofree char *head = g_strdup_printf("^\\w+ %s\\(\\K", function);
    g_autofree char *call = g_strdup_printf("^\\w+ %s\\((*SKIP)(*FAIL)|" RE_NAME "%s\\(\\K", function, function);
    if (names->len) {
        rewrite(text, call, names->str);
        rewrite(text, head, declarations->str);
    }
}

static void declare_kernel(const kernel *k, char **text, const GArray *resources)
{
    g_autoptr(GString) arguments = g_string_new(NULL), arrays = g_string_new(NULL);
    for (guint i = 0; i < resources->len; i++) {
        const resource *r = &g_array_index(resources, resource, i);
        if (r->shared)
            g_string_append_printf(arrays, SOFT_NEWLINE "    %s;", r->declaration);
        else
            g_string_append_printf(arguments, "%s, ", r->declaration);
    }
    g_autofree char *head =
        g_strdup_printf("kernel void %s(%s)\\1{%s", k->manifest->passes[0].entry, arguments->str, arrays->str);
    rewrite(text, "^void main\\(\\)(\\s*)\\{", head);
}

static void move_resources_to_arguments(const kernel *k, char **text)
{
    g_autoptr(GArray) resources = take_resources(k, text);
    g_autofree char *code = token_blank_comments(g_strdup(*text), false);
    g_autoptr(GPtrArray) functions = rewrite_find(code, RE_FUNCTION);
    for (guint i = 0; i < resources->len; i++)
        find_users(&g_array_index(resources, resource, i), functions);
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal); /* #if may choose between namesakes */
    for (guint i = 0; i < functions->len; i++) {
        char *name = ((char **)functions->pdata[i])[1];
        if (!g_str_equal(name, "main") && g_hash_table_add(done, name))
            pass_resources(text, name, resources);
    }
    declare_kernel(k, text, resources);
    rewrite(text, ", \\)", ")");
    rewrite(text, RE_NAME "p\\.", pass_params_slot(k->manifest->passes) < 0 ? "" : "p->");
}

/* Where the grammar of C differs from that of GLSL. */
static void respell_as_c(char **text)
{
    g_autoptr(GPtrArray) structs = rewrite_find(*text, "^struct (\\w+) ");
    for (guint i = 0; i < structs->len; i++) {
        g_autofree char *constructor =
            g_strconcat(RE_NAME "(", ((char **)structs->pdata[i])[1], ")" RE_PARENTHESES, NULL);
        rewrite(text, constructor, "(\\1){\\3}");
    }
    static const char *const rules[][2] = {
        {"^struct (\\w+) " RE_BRACES, "typedef struct \\2 \\1"},
        /* No workgroup is spare here, and PoCL 3.1 miscompiles barriers that follow a return. */
        {"^ *if \\(is_spare" RE_PARENTHESES "\\)\\n *(return)?;", "\n"},
        {"^#undef [a-z]\\w+", ""},
        {"^const \\w+ (\\w+) = ([^;]*);", "#define \\1 \\2"},
        {RE_NAME "((?:float|u?int)[234])(?=\\((?!\\d)(?:[^(),]|" RE_PARENTHESES ")*\\))", "convert_\\1"},
        {RE_NAME "((?:float|u?int)\\d*)(?=\\()", "(\\1)"},
        {RE_NAME "(\\d+\\.\\d*(?:e-?\\d+)?|\\d+e-?\\d+)(?![\\w.])", "\\1f"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rewrite(text, rules[i][0], rules[i][1]);
}

void translate_to_c(const kernel *k, char **text)
{
    const char *specialized = k->manifest->portable->specialized;
    if (specialized) {
        g_autofree char *macro = g_ascii_strup(specialized, -1);
        g_autofree char *use = g_strconcat(RE_NAME, macro, "\\b", NULL);
        g_autofree char *param = g_strconcat("p.", specialized, NULL);
        rewrite(text, use, param);
    }
    respell_as_c(text);
    move_resources_to_arguments(k, text);
}
