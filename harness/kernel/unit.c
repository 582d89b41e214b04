#include "kernel/unit.h"

#include <string.h>

#include "kernel/portable.h"

enum { MAX_UNIT_BYTES = 32 << 20 };

typedef struct {
    int file, line;
} origin;

typedef struct {
    unit *unit;
    const char *macros; /* NULL once they are placed */
    origin macros_origin;
    bool *closed; /* by file: it is being expanded, or in WGSL, which has no guards, it has been */
} expansion;

static void add_line(unit *u, const char *line, origin from)
{
    g_string_append(u->text, line);
    g_string_append_c(u->text, '\n');
    g_array_append_val(u->origins, from);
}

static void place_macros(expansion *e)
{
    for (const char *at = e->macros; at && *at; at++) {
        g_string_append_c(e->unit->text, *at);
        if (*at == '\n')
            g_array_append_val(e->unit->origins, e->macros_origin);
    }
    e->macros = NULL;
}

/* Directives that have done their work by now, or that would upset the count of lines. */
static bool is_spent(const char *line)
{
    const char *extension = source_directive(line, "extension");
    return source_directive(line, "line") || (extension && g_str_has_prefix(extension, "GL_GOOGLE_include_directive"));
}

static bool is_pragma_once(const char *line)
{
    const char *pragma = source_directive(line, "pragma");
    return pragma && g_str_has_prefix(pragma, "once");
}

static void expand(expansion *e, int file)
{
    unit *u = e->unit;
    const kernel *k = u->kernel;
    if (e->closed[file] || u->text->len > MAX_UNIT_BYTES)
        return;
    e->closed[file] = true;
    g_auto(GStrv) lines = source_code_lines(k, file);
    bool guarded = false;
    origin here = {file, 0};
    for (char **line = lines; *line && (**line || line[1]); line++) {
        here.line++;
        g_autofree char *name = source_included(*line);
        int included = name ? source_find(k, file, name) : -1;
        if (included >= 0) {
            expand(e, included);
        } else if (!guarded && is_pragma_once(*line)) {
            guarded = k->language != KERNEL_WGSL;
            for (int i = 0; guarded && i < 2; i++) {
                g_autofree char *guard = g_strdup_printf("#%s ASSAY_ONCE_%d", i ? "define" : "ifndef", file);
                add_line(u, guard, here);
            }
        } else if (!is_spent(*line) && (u->text->len || **line)) {
            add_line(u, *line, here);
            if (source_directive(*line, "version"))
                place_macros(e);
        }
    }
    if (guarded)
        add_line(u, "#endif", here);
    e->closed[file] = k->language == KERNEL_WGSL;
}

unit *unit_new(const kernel *k, size_t source, const char *macros, int macros_line)
{
    unit *u = g_new(unit, 1);
    *u = (unit){g_string_new(NULL), g_array_new(false, false, sizeof(origin)), k};
    g_autofree bool *closed = g_new0(bool, k->files->len);
    expansion e = {u, macros, {0, macros_line}, closed};
    const portable_recipe *portable = k->recipe->portable;
    const char *header = portable ? portable->language->header : NULL;
    if (k->language == KERNEL_OPENCL_C)
        header = "#line 2 \"" UNIT_NAME "\"";
    if (header) {
        add_line(u, header, e.macros_origin);
        place_macros(&e);
    }
    expand(&e, (int)source);
    place_macros(&e); /* WGSL's are constants, which may stand anywhere after its directives */
    if (portable && macros) {
        g_autofree char *native = portable_translate(k, u->text->str);
        g_string_assign(u->text, g_strdelimit(native, PORTABLE_NEWLINE, ' '));
    }
    return u;
}

void unit_free(unit *u)
{
    if (!u)
        return;
    g_string_free(u->text, true);
    g_array_unref(u->origins);
    g_free(u);
}

static origin origin_of(const unit *u, size_t line)
{
    return u->origins->len ? g_array_index(u->origins, origin, CLAMP(line, 1, u->origins->len) - 1) : (origin){0, 1};
}

static char *place_of_line(const unit *u, size_t line)
{
    origin from = origin_of(u, line);
    return g_strdup_printf("%s:%d", (char *)u->kernel->recipe->shown_paths->pdata[from.file], from.line);
}

static gboolean translate_place(const GMatchInfo *match, GString *result, void *data)
{
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    size_t line = g_ascii_strtoull(digits, NULL, 10);
    g_autofree char *place = place_of_line(data, line);
    if (g_str_equal(whole, digits))
        g_string_append_printf(result, "%*d", (int)strlen(digits), origin_of(data, line).line);
    else
        g_string_append(result, place);
    return false;
}

void unit_translate(const unit *u, const char *name, GError **error)
{
    static const char *const forms[] = {
        [KERNEL_GLSL] = UNIT_NAME ":(\\d+)",
        [KERNEL_GLSL_ES] = "(?<![\\w.:])(?|0:(\\d+)|0\\((\\d+)\\))", /* Mesa's and NVIDIA's */
        [KERNEL_OPENCL_C] = "(?:\\S*" UNIT_NAME "|<kernel>|<source>):(\\d+)",
        [KERNEL_WGSL] =
            "(?|(?<=\u2500 )[^\\n]*?:(\\d+)(?=:\\d)|(\\d+)(?= \u2502))", /* a place, and the margin of a quote */
    };
    if (!error || !*error || !forms[u->kernel->language])
        return;
    g_autoptr(GRegex) form = g_regex_new(forms[u->kernel->language], 0, 0, NULL);
    g_autofree char *message = g_utf8_make_valid((*error)->message, -1);
    g_autofree char *prefix = g_strconcat(name, ": ", NULL);
    size_t skipped = g_str_has_prefix(message, prefix) && g_regex_match(form, message, 0, NULL) ? strlen(prefix) : 0;
    g_autofree char *placed = g_regex_replace_eval(form, message + skipped, -1, 0, 0, translate_place, (void *)u, NULL);
    GString *named = g_string_new(placed);
    g_string_replace(named, UNIT_NAME, name, 0);
    g_free((*error)->message);
    (*error)->message = g_string_free(named, false);
}
