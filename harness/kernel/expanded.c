#include "kernel/expanded.h"

#include <string.h>

#include "kernel/language.h"
#include "kernel/manifest.h"
#include "kernel/portable.h"
#include "kernel/rewrite.h"
#include "kernel/source.h"
#include "kernel/translate.h"

enum { MAX_TEXT_BYTES = 32 << 20 };

typedef struct {
    int file, line;
} origin;

typedef struct {
    expanded_source *whole;
    const char *macros; /* NULL once they are placed */
    origin macros_origin;
    bool *closed; /* by file: it is being expanded, or it has been and the language has no guards */
} expansion;

static void add_line(expanded_source *whole, const char *line, origin from)
{
    g_string_append(whole->text, line);
    g_string_append_c(whole->text, '\n');
    g_array_append_val(whole->origins, from);
}

static void place_macros(expansion *e)
{
    for (const char *at = e->macros; at && *at; at++) {
        g_string_append_c(e->whole->text, *at);
        if (*at == '\n')
            g_array_append_val(e->whole->origins, e->macros_origin);
    }
    e->macros = NULL;
}

/* Directives that have done their work by now, or that would upset the count of lines. */
static bool is_spent(const char *line)
{
    const char *extension = token_directive(line, "extension");
    return token_directive(line, "line") || (extension && g_str_has_prefix(extension, "GL_GOOGLE_include_directive"));
}

static bool is_pragma_once(const char *line)
{
    const char *pragma = token_directive(line, "pragma");
    return pragma && g_str_has_prefix(pragma, "once");
}

static void open_guard(expanded_source *whole, origin here)
{
    g_autofree char *test = g_strdup_printf("#ifndef ASSAY_ONCE_%d", here.file);
    g_autofree char *definition = g_strdup_printf("#define ASSAY_ONCE_%d", here.file);
    add_line(whole, test, here);
    add_line(whole, definition, here);
}

static void expand(expansion *e, int file)
{
    expanded_source *whole = e->whole;
    const kernel *k = whole->kernel;
    if (e->closed[file] || whole->text->len > MAX_TEXT_BYTES)
        return;
    e->closed[file] = true;
    g_auto(GStrv) lines = source_code_lines(k, file);
    bool guarded = false;
    origin here = {.file = file};
    for (char **line = lines; *line && (**line || line[1]); line++) {
        here.line++;
        g_autofree char *name = source_included(*line);
        int included = name ? source_find(k, file, name) : -1;
        if (included >= 0) {
            expand(e, included);
        } else if (!guarded && is_pragma_once(*line)) {
            guarded = !k->language->lacks_preprocessor;
            if (guarded)
                open_guard(whole, here);
        } else if (!is_spent(*line) && (whole->text->len || **line)) {
            add_line(whole, *line, here);
            if (token_directive(*line, "version"))
                place_macros(e);
        }
    }
    if (guarded)
        add_line(whole, "#endif", here);
    e->closed[file] = k->language->lacks_preprocessor;
}

expanded_source *expanded_new(const kernel *k, size_t source, const char *macros, int macros_line)
{
    expanded_source *whole = g_new(expanded_source, 1);
    *whole = (expanded_source){
        .text = g_string_new(NULL), .origins = g_array_new(false, false, sizeof(origin)), .kernel = k};
    g_autofree bool *closed = g_new0(bool, k->files->len);
    expansion e = {.whole = whole, .macros = macros, .macros_origin.line = macros_line, .closed = closed};
    const portable_manifest *portable = k->manifest->portable;
    const char *header = portable && portable->language->header ? portable->language->header : k->language->first_line;
    if (header) {
        add_line(whole, header, e.macros_origin);
        place_macros(&e);
    }
    expand(&e, (int)source);
    place_macros(&e); /* with no #version line, they come last */
    if (portable && macros) {
        g_autofree char *native = portable_translate(k, whole->text->str);
        g_string_assign(whole->text, g_strdelimit(native, SOFT_NEWLINE, ' '));
    }
    return whole;
}

void expanded_free(expanded_source *whole)
{
    if (!whole)
        return;
    g_string_free(whole->text, true);
    g_array_unref(whole->origins);
    g_free(whole);
}

static origin origin_of(const expanded_source *whole, size_t line)
{
    return whole->origins->len ? g_array_index(whole->origins, origin, CLAMP(line, 1, whole->origins->len) - 1)
                               : (origin){.line = 1};
}

static char *place_of_line(const expanded_source *whole, size_t line)
{
    origin from = origin_of(whole, line);
    return g_strdup_printf("%s:%d", source_path(whole->kernel, from.file), from.line);
}

static gboolean translate_place(const GMatchInfo *match, GString *result, void *data)
{
    g_autofree char *matched = g_match_info_fetch(match, 0);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    size_t line = g_ascii_strtoull(digits, NULL, 10);
    g_autofree char *place = place_of_line(data, line);
    if (g_str_equal(matched, digits))
        g_string_append_printf(result, "%*d", (int)strlen(digits), origin_of(data, line).line);
    else
        g_string_append(result, place);
    return false;
}

void expanded_locate_error(const expanded_source *whole, const char *name, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(whole->kernel->language->place_pattern, 0, 0, NULL);
    g_autofree char *message = g_utf8_make_valid((*error)->message, -1);
    g_autofree char *prefix = g_strconcat(name, ": ", NULL);
    size_t skipped = g_str_has_prefix(message, prefix) && g_regex_match(form, message, 0, NULL) ? strlen(prefix) : 0;
    g_autofree char *placed =
        g_regex_replace_eval(form, message + skipped, -1, 0, 0, translate_place, (void *)whole, NULL);
    GString *named = g_string_new(placed);
    g_string_replace(named, LANGUAGE_SOURCE_NAME, name, 0);
    g_free((*error)->message);
    (*error)->message = g_string_free(named, false);
}
