/* Makes native code of a portable source. The prelude's macros do most of it. They are expanded here, so that the
 * result can be read and edited without them. The rest is what no macro can do. */
#include "kernel/translate.h"

#include <string.h>

#include "kernel/manifest.h"
#include "kernel/portable.h"
#include "kernel/rewrite.h"
#include "kernel/source.h"
#include "kernel/token.h"
#include "kernel/translate_c.h"

/* A macro that declares memory must show what it declares. */
static bool is_expanded(const char *definition, const void *twins)
{
    return strstr(twins, definition) || g_regex_match_simple("\\b(shared|buffer) ", definition, G_REGEX_RAW, 0);
}

static void declare_glsl_params(const kernel *k, char **text)
{
    int slot = pass_params_slot(k->manifest->passes);
    g_autofree char *layout = slot < 0 ? g_strdup("push_constant") : g_strdup_printf("binding = %d, std140", slot);
    g_autofree char *members = portable_param_members(k);
    g_autofree char *block = g_strdup_printf("\\1layout(%s) uniform Params %s p;" SOFT_NEWLINE, layout, members);
    rewrite(text, "(?s)\\A(.*?)^(?=(IN|OUT)PUT\\()", block);
}

char *portable_translate(const kernel *k, const char *text)
{
    const portable_language *language = k->manifest->portable->language;
    g_autoptr(GString) twins =
        g_string_new(NULL); /* the prelude, and the other files that are for this language alone */
    for (size_t file = 1; language->c_like && file < k->files->len; file++) {
        g_autofree char *contents = source_text(k, file);
        if (g_str_has_suffix(g_array_index(k->files, kernel_file, file).name, language->ending))
            g_string_append(twins, contents);
    }
    char *native = g_strdup(text);
    if (!language->c_like) {
        declare_glsl_params(k, &native);
        rewrite(&native, RE_NAME "is_spare" RE_PARENTHESES, "\\2");
    }
    rewrite_expand_macros(&native, is_expanded, twins->str);
    if (language->c_like)
        translate_to_c(k, &native);
    return native;
}

/* A file with its includes in their places. What a prelude says of itself would mean nothing there. */
static void gather(GString *text, const kernel *k, size_t file, bool in_prelude)
{
    g_autofree char *contents = source_text(k, file);
    in_prelude |= portable_is_prelude(k, file);
    if (in_prelude)
        rewrite(&contents, "\\A" RE_COMMENT, "");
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
    g_autoptr(GPtrArray) functions = rewrite_find(*text, RE_COMMENT "^\\w+ " RE_FUNCTION);
    for (guint i = functions->len; i-- > 0;) {
        char **function = functions->pdata[i];
        g_autofree char *code = token_blank_comments(g_strdup(*text), false);
        bool called = rewrite_has_word(code, "(?m)^\\w+ \\w+\\((*SKIP)(*FAIL)|" RE_NAME, function[1], "\\(");
        if (!called && !g_str_equal(function[1], k->manifest->passes[0].entry))
            rewrite_piece(text, function[0], "");
    }
}

char *portable_native_source(const kernel *k)
{
    const char *header = k->manifest->portable->language->header;
    g_autoptr(GString) text = g_string_new(NULL);
    if (header)
        g_string_printf(text, "%s\n", header);
    gather(text, k, k->manifest->passes[0].source, false);
    char *native = g_strdelimit(portable_translate(k, text->str), SOFT_NEWLINE, '\n');
    drop_unused_functions(k, &native);
    rewrite(&native, "^#pragma once| +$", "");
    rewrite(&native, RE_COMMENT "// clang-format off\\s+// clang-format on", ""); /* about macros that are gone */
    rewrite(&native, "\\A\\n+|\\n\\n\\K\\n+|\\n\\K\\n+\\z", "");
    static const char LONG_LINE[] = "(?m)(?<!\\\\\n)^(?=[^#/\n]\\N{120})(\\N{1,119},) ";
    while (g_regex_match_simple(LONG_LINE, native, G_REGEX_RAW, 0))
        rewrite(&native, LONG_LINE, "\\1\n        ");
    return native;
}
