#include "kernel/expanded.h"

#include <string.h>

#include "kernel/language.h"
#include "kernel/portable.h"
#include "kernel/source.h"
#include "kernel/translate.h"

enum { MAX_TEXT_BYTES = 32 << 20 };

typedef struct {
    int file, line;
} origin;

typedef struct {
    const kernel *kernel;
    const char *macros; /* NULL once they are placed */
    origin macros_origin;
    GString *text;
    GArray *origins;               /* by line of the text, or NULL if they are not wanted */
    bool closed[SOURCE_MAX_FILES]; /* it is being expanded, or it has been and the language has no guards */
} expansion;

static void add_text(expansion *e, const char *text, origin from)
{
    g_string_append(e->text, text);
    for (const char *at = text; e->origins && *at; at++)
        if (*at == '\n')
            g_array_append_val(e->origins, from);
}

static void add_line(expansion *e, const char *line, origin from)
{
    add_text(e, line, from);
    add_text(e, "\n", from);
}

static void place_macros(expansion *e)
{
    if (e->macros)
        add_text(e, g_steal_pointer(&e->macros), e->macros_origin);
}

/* Directives that have done their work by now, or that would upset the count of lines. */
static bool is_spent(const char *line)
{
    return token_directive(line, "line", "") || token_directive(line, "extension", "GL_GOOGLE_include_directive");
}

static void expand_file(expansion *e, int file)
{
    const kernel *k = e->kernel;
    if (e->closed[file] || e->text->len > MAX_TEXT_BYTES)
        return;
    e->closed[file] = true;
    g_auto(GStrv) lines = source_code_lines(k, file);
    g_autofree char *guard = NULL;
    origin here = {.file = file};
    for (char **line = lines; *line && (**line || line[1]); line++) {
        here.line++;
        g_autofree char *name = source_included(*line);
        int included = name ? source_find(k, file, name) : -1;
        if (included >= 0) {
            expand_file(e, included);
        } else if (!guard && token_directive(*line, "pragma", "once")) {
            if (k->language->lacks_preprocessor)
                continue;
            guard = g_strdup_printf("#ifndef ASSAY_ONCE_%d\n#define ASSAY_ONCE_%d", file, file);
            add_line(e, guard, here);
        } else if (!is_spent(*line) && (e->text->len || **line)) {
            add_line(e, *line, here);
            if (token_directive(*line, "version", ""))
                place_macros(e);
        }
    }
    if (guard)
        add_line(e, "#endif", here);
    e->closed[file] = k->language->lacks_preprocessor;
}

static char *expand(expansion *e, size_t source)
{
    const portable_manifest *portable = e->kernel->manifest->portable;
    const char *header =
        portable && portable->language->header ? portable->language->header : e->kernel->language->first_line;
    e->text = g_string_new(NULL);
    if (header) {
        add_line(e, header, e->macros_origin);
        place_macros(e);
    }
    expand_file(e, (int)source);
    place_macros(e); /* with no #version line, they come last */
    return g_string_free(g_steal_pointer(&e->text), false);
}

char *expanded_text(const kernel *k, size_t source, const char *macros)
{
    g_autofree char *text = expand(&(expansion){.kernel = k, .macros = macros}, source);
    if (!k->manifest->portable || !macros)
        return g_steal_pointer(&text);
    return translate_for_compiler(k, text);
}

static gboolean translate_place(const GMatchInfo *match, GString *result, void *data)
{
    const expansion *e = data;
    g_autofree char *matched = g_match_info_fetch(match, 0);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    size_t line = g_ascii_strtoull(digits, NULL, 10), count = e->origins->len;
    origin from = count ? g_array_index(e->origins, origin, CLAMP(line, 1, count) - 1) : (origin){.line = 1};
    if (g_str_equal(matched, digits))
        g_string_append_printf(result, "%*d", (int)strlen(digits), from.line);
    else
        g_string_append_printf(result, "%s:%d", source_path(e->kernel, from.file), from.line);
    return false;
}

void expanded_locate_error(const kernel *k, const pass *p, const char *macros, GError **error)
{
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(origin));
    expansion e = {.kernel = k, .macros = macros, .macros_origin.line = p->defines.line, .origins = origins};
    g_free(expand(&e, p->source));

    const char *path = source_path(k, p->source);
    g_autoptr(GRegex) form = g_regex_new(k->language->place_pattern, 0, 0, NULL);
    g_autofree char *message = g_utf8_make_valid((*error)->message, -1);
    g_autofree char *prefix = g_strconcat(path, ": ", NULL);
    size_t skipped = g_str_has_prefix(message, prefix) && g_regex_match(form, message, 0, NULL) ? strlen(prefix) : 0;
    g_autofree char *placed = g_regex_replace_eval(form, message + skipped, -1, 0, 0, translate_place, &e, NULL);
    GString *named = g_string_new(placed);
    g_string_replace(named, LANGUAGE_SOURCE_NAME, path, 0);
    g_free((*error)->message);
    (*error)->message = g_string_free(named, false);
}
