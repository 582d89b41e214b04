/* Makes native code of a portable source. The prelude's macros do most of it. They are expanded here, so that the
 * result can be read and edited without them. The rest is what no macro can do. */
#include "kernel/translate.h"

#include <string.h>

#include "base/expr.h"
#include "base/text.h"
#include "kernel/manifest.h"
#include "kernel/portable.h"
#include "kernel/source.h"
#include "kernel/token.h"

#define NEWLINE PORTABLE_NEWLINE
#define NAME "(?<![\\w.])"                         /* a word starts, and is no member */
#define PARENTHESES "(\\(((?:[^()]++|(?-2))*)\\))" /* two groups: with them, and what they hold */
#define COMMENT "(?:^//\\N*\\n)*"
#define BRACES "(\\{(?:[^{}]++|(?-1))*+\\})"
#define FUNCTION "(?<=\\w )(\\w+)\\(([^()]*)\\)\\s*" BRACES /* its name, its parameters and its body */

static GRegex *compile(const char *pattern)
{
    g_autofree char *whole = g_strconcat("(*ANY)(?m)", pattern, NULL); /* NEWLINE ends a line too */
    return g_regex_new(whole, G_REGEX_RAW, 0, NULL);
}

static void rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autofree char *old = *text;
    *text = g_regex_replace(regex, old, -1, 0, replacement, 0, NULL);
}

static void rewrite_by(char **text, const char *pattern, GRegexEvalCallback replace, void *data)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autofree char *old = *text;
    *text = g_regex_replace_eval(regex, old, -1, 0, 0, replace, data, NULL);
}

/* An array with the groups of each match. */
static GPtrArray *find_all(const char *text, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch_all(match));
    return found;
}

/* Replaces a piece of the text, and keeps the count of its lines. */
static void replace(char **text, const char *piece, const char *replacement)
{
    g_autoptr(GString) padded = g_string_new(replacement);
    for (const char *at = piece; *at; at++)
        if (*at == '\n')
            g_string_append_c(padded, '\n');
    GString *changed = g_string_new(*text);
    g_string_replace(changed, piece, padded->str, 1);
    g_free(*text);
    *text = g_string_free(changed, false);
}

typedef struct {
    char *use; /* a pattern */
    GStrv parameters, arguments;
    char *body;
} macro;

static gboolean put_argument(const GMatchInfo *match, GString *result, void *data)
{
    const macro *m = data;
    g_autofree char *word = g_match_info_fetch(match, 1);
    size_t i = 0;
    while (m->parameters[i] && !g_str_equal(m->parameters[i], word))
        i++;
    g_string_append(result, m->parameters[i] ? m->arguments[i] : word);
    return false;
}

/* A call with another count of arguments is one of a native function of the same name, and stays. */
static gboolean put_expansion(const GMatchInfo *match, GString *result, void *data)
{
    macro call = *(macro *)data;
    g_autofree char *list = g_match_info_fetch(match, 2);
    rewrite_by(&list, call.use, put_expansion, data);
    g_auto(GStrv) arguments = call.arguments = expr_split(list, ",");
    bool fits = g_strv_length(arguments) == g_strv_length(call.parameters);
    g_autofree char *expansion = fits ? g_strdup(call.body) : g_match_info_fetch(match, 0);
    if (fits)
        rewrite_by(&expansion, "(\\w+)(?:##)?", put_argument, &call);
    g_string_append(result, expansion);
    for (const char *at = list; fits && *at; at++) /* the lines that the call took */
        if (*at == '\n' && !strchr(expansion, '\n'))
            g_string_append_c(result, '\n');
    return false;
}

/* Expands and removes the prelude's macros where it is not native code, and all macros that declare memory. */
static void expand_macros(const kernel *k, char **text)
{
    g_autofree char *prelude = NULL;
    for (size_t file = 1; k->manifest->portable->language->c_like && file < k->files->len; file++)
        if (portable_is_prelude(k, file))
            prelude = source_text(k, file);
    static const char DEFINE[] = "^#define (\\w+)(\\(([^)]*)\\))?((?:\\\\\\n|\\N)*)";
    g_autoptr(GPtrArray) defines = find_all(*text, DEFINE);
    for (guint i = defines->len; i-- > 0;) { /* backwards, since a macro may use earlier ones */
        char **define = defines->pdata[i];
        if (!(prelude && strstr(prelude, define[0])) && !g_regex_match_simple("\\b(shared|buffer) ", define[4], 0, 0))
            continue;
        g_autofree char *body = g_strdup(define[4]);
        g_auto(GStrv) parameters = expr_split(define[3], ",");
        g_autofree char *use = g_strconcat(NAME, define[1], *define[2] ? PARENTHESES : "\\b", NULL);
        rewrite(&body, " *\\\\\\n {0,4}", NEWLINE);
        rewrite(&body, "\\A\\s+", "");
        replace(text, define[0], "");
        if (*define[2])
            rewrite_by(text, use, put_expansion, &(macro){.use = use, .parameters = parameters, .body = body});
        else
            rewrite(text, use, body);
    }
}

static const char *param_type(const kernel *k, size_t index)
{
    return k->manifest->passes[0].params.at[index].kind == ITEM_INTEGER ? "uint" : "float";
}

/* The members of the params, between braces. */
static char *param_members(const kernel *k)
{
    g_auto(GStrv) names = g_strsplit(k->manifest->portable->params, ",", -1);
    GString *members = g_string_new("{" NEWLINE);
    for (size_t i = 0; names[i]; i++)
        g_string_append_printf(members, "    %s %s;" NEWLINE, param_type(k, i), names[i]);
    return g_string_free(g_string_append(members, "}"), false);
}

static void declare_glsl_params(const kernel *k, char **text)
{
    int slot = pass_params_slot(k->manifest->passes);
    g_autofree char *layout = slot < 0 ? g_strdup("push_constant") : g_strdup_printf("binding = %d, std140", slot);
    g_autofree char *members = param_members(k);
    g_autofree char *block = g_strdup_printf("\\1layout(%s) uniform Params %s p;" NEWLINE, layout, members);
    rewrite(text, "(?s)\\A(.*?)^(?=(IN|OUT)PUT\\()", block);
}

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
    g_autoptr(GPtrArray) buffers = find_all(*text, "^(IN|OUT)PUT\\((\\d+), (\\w+), (\\w+)\\);\\N*");
    for (int slot = 0; slot < (int)p->slots.count; slot++) {
        if (slot == pass_params_slot(p))
            add_resource(resources, "p", g_strdup("global const Params *p"), false);
        for (guint i = 0; i < buffers->len; i++) {
            char **b = buffers->pdata[i];
            if (g_ascii_strtoll(b[2], NULL, 10) == slot)
                add_resource(resources, b[4],
                             g_strdup_printf("global %s%s *%s", *b[1] == 'I' ? "const " : "", b[3], b[4]), false);
        }
    }
    g_autofree char *members = param_members(k);
    g_autofree char *type = g_strdup_printf("typedef struct %s Params;", members);
    for (guint i = 0; i < buffers->len; i++)
        replace(text, ((char **)buffers->pdata[i])[0], i == 0 && pass_params_slot(p) >= 0 ? type : "");

    g_auto(GStrv) params = g_strsplit(k->manifest->portable->params, ",", -1);
    for (size_t i = 0; pass_params_slot(p) < 0 && params[i]; i++) {
        g_autofree char *name = g_strconcat("p.", params[i], NULL);
        add_resource(resources, name, g_strconcat(param_type(k, i), " ", name, NULL), false);
    }

    g_autoptr(GPtrArray) arrays = find_all(*text, "^shared (\\w+ (\\w+)[^;]*);\\N*");
    for (guint i = 0; i < arrays->len; i++) {
        char **array = arrays->pdata[i];
        add_resource(resources, array[2], g_strconcat("local ", array[1], NULL), true);
        replace(text, array[0], "");
    }
    return resources;
}

static bool has_word(const char *text, const char *before, const char *word, const char *after)
{
    if (!strstr(text, word))
        return false;
    g_autofree char *pattern = g_strconcat(before, "\\Q", word, "\\E", after, NULL);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* A function stands after those that it calls, so one round finds all. */
static void find_users(resource *r, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        char **function = functions->pdata[i];
        bool own = has_word(function[0], "\\w \\*?", r->name, "([,)]| =)") && !strchr(r->name, '.');
        own |= has_word(function[3], NAME, r->name, " = ");
        bool uses = !own && has_word(function[3], NAME, r->name, "\\b");
        for (guint earlier = 0; earlier < i; earlier++) {
            const char *callee = ((char **)functions->pdata[earlier])[1];
            uses |= g_hash_table_contains(r->users, callee) && has_word(function[3], NAME, callee, "\\(");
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
    g_autofree char *call = g_strdup_printf("^\\w+ %s\\((*SKIP)(*FAIL)|" NAME "%s\\(\\K", function, function);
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
            g_string_append_printf(arrays, NEWLINE "    %s;", r->declaration);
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
    g_autoptr(GPtrArray) functions = find_all(code, FUNCTION);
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
    rewrite(text, NAME "p\\.", pass_params_slot(k->manifest->passes) < 0 ? "" : "p->");
}

/* Where the grammar of C differs from that of GLSL. */
static void respell_as_c(char **text)
{
    g_autoptr(GPtrArray) structs = find_all(*text, "^struct (\\w+) ");
    for (guint i = 0; i < structs->len; i++) {
        g_autofree char *constructor = g_strconcat(NAME "(", ((char **)structs->pdata[i])[1], ")" PARENTHESES, NULL);
        rewrite(text, constructor, "(\\1){\\3}");
    }
    static const char *const rules[][2] = {
        {"^struct (\\w+) " BRACES, "typedef struct \\2 \\1"},
        {"^const \\w+ (\\w+) = ([^;]*);", "#define \\1 \\2"},
        {NAME "((?:float|u?int)[234])(?=\\((?!\\d)(?:[^(),]|" PARENTHESES ")*\\))", "convert_\\1"},
        {NAME "((?:float|u?int)[234]?)(?=\\()", "(\\1)"},
        {NAME "(\\d+\\.\\d*(?:e-?\\d+)?|\\d+e-?\\d+)(?![\\w.])", "\\1f"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rewrite(text, rules[i][0], rules[i][1]);
}

char *portable_translate(const kernel *k, const char *text)
{
    const portable_manifest *portable = k->manifest->portable;
    char *native = g_strdup(text);
    if (!portable->language->c_like) {
        declare_glsl_params(k, &native);
        expand_macros(k, &native);
        return native;
    }
    expand_macros(k, &native);
    if (portable->specialized) {
        g_autofree char *macro_name = g_ascii_strup(portable->specialized, -1);
        g_autofree char *use = g_strconcat(NAME, macro_name, "\\b", NULL);
        g_autofree char *param = g_strconcat("p.", portable->specialized, NULL);
        rewrite(&native, use, param);
    }
    respell_as_c(&native);
    move_resources_to_arguments(k, &native);
    return native;
}

/* A file with its includes in their places. What a prelude says of itself would mean nothing there. */
static void gather(GString *text, const kernel *k, size_t file, bool in_prelude)
{
    g_autofree char *contents = source_text(k, file);
    in_prelude |= portable_is_prelude(k, file);
    if (in_prelude)
        rewrite(&contents, "\\A" COMMENT, "");
    g_auto(GStrv) lines = g_strsplit(contents, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = source_included(*line);
        int included = name ? source_find(k, file, name) : -1;
        if (included > (int)file)
            gather(text, k, included, in_prelude);
        else if (!name)
            g_string_append_printf(text, "%s\n", *line);
    }
}

static void drop_unused_functions(const kernel *k, char **text)
{
    g_autoptr(GPtrArray) functions = find_all(*text, COMMENT "^\\w+ " FUNCTION);
    for (guint i = functions->len; i-- > 0;) {
        char **function = functions->pdata[i];
        g_autofree char *code = token_blank_comments(g_strdup(*text), false);
        bool called = has_word(code, "(?m)^\\w+ \\w+\\((*SKIP)(*FAIL)|" NAME, function[1], "\\(");
        if (!called && !g_str_equal(function[1], k->manifest->passes[0].entry))
            replace(text, function[0], "");
    }
}

char *portable_native_source(const kernel *k)
{
    const char *header = k->manifest->portable->language->header;
    g_autoptr(GString) text = g_string_new(NULL);
    if (header)
        g_string_printf(text, "%s\n", header);
    gather(text, k, k->manifest->passes[0].source, false);
    char *native = g_strdelimit(portable_translate(k, text->str), NEWLINE, '\n');
    drop_unused_functions(k, &native);
    rewrite(&native, "^#pragma once| +$", "");
    rewrite(&native, COMMENT "// clang-format off\\s+// clang-format on", ""); /* about macros that are gone */
    rewrite(&native, "\\A\\n+|\\n\\n\\K\\n+|\\n\\K\\n+\\z", "");
    static const char LONG_LINE[] = "(?m)^(?=[^#/\n]\\N{120})(\\N{1,119},) ";
    while (g_regex_match_simple(LONG_LINE, native, G_REGEX_RAW, 0))
        rewrite(&native, LONG_LINE, "\\1\n        ");
    return native;
}
