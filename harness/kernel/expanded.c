#include "kernel/expanded.h"

#include <string.h>

#include "kernel/language.h"
#include "kernel/portable.h"
#include "kernel/source.h"
#include "kernel/translate.h"

enum { MAX_TEXT_BYTES = 32 << 20, MAX_INCLUDES = 1 << 17, MAX_GUARDED_COPIES = 8 };

typedef struct {
    int file, line;
} origin;

typedef struct {
    GStrv lines;     /* NULL until it is first included */
    char *guard;     /* the macro of an #ifndef around it all */
    bool guarded;    /* by that, or by #pragma once */
    bool open;       /* it is being expanded */
    int sure_copies; /* those that stand under no #if but guards */
} file_state;

typedef struct {
    const kernel *kernel;
    const char *macros; /* NULL once they are placed */
    origin macros_origin;
    size_t prelude; /* 0 once it is placed */
    bool has_version;
    GString *text;
    GArray *origins; /* by line of the text, or NULL if they are not wanted */
    file_state files[SOURCE_MAX_FILES];
    int conditions; /* around the line at hand: each #if that is no guard */
    int n_includes;
    char *refusal; /* why the expansion stopped */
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

static int opens_condition(const char *line)
{
    bool opens =
        token_directive(line, "if", "") || token_directive(line, "ifdef", "") || token_directive(line, "ifndef", "");
    return opens - (token_directive(line, "endif", "") != NULL);
}

static char **skip_blank(char **line)
{
    while (*line && !(*line)[strspn(*line, " \t")])
        line++;
    return line;
}

/* The macro that a directive of that kind names, or NULL. */
static char *macro_of(const char *line, const char *directive)
{
    const char *rest = token_directive(line, directive, "");
    return rest ? g_strndup(rest, strcspn(rest, " \t")) : NULL;
}

/* X, if #ifndef X, #define X and an #endif enclose the whole file; else NULL. */
static char *find_guard(GStrv lines)
{
    char **line = skip_blank(lines), **second = *line ? skip_blank(line + 1) : line;
    g_autofree char *name = *second ? macro_of(*line, "ifndef") : NULL;
    if (!name || !token_directive(*second, "define", name))
        return NULL;
    int depth = 1;
    for (line = second; *line && depth; line++)
        depth += opens_condition(*line);
    return *skip_blank(line) ? NULL : g_steal_pointer(&name);
}

static void note_undef(expansion *e, const char *line)
{
    g_autofree char *name = macro_of(line, "undef");
    for (size_t i = 0; name && i < e->kernel->files->len; i++)
        if (g_strcmp0(e->files[i].guard, name) == 0)
            e->files[i].sure_copies = 0;
}

static void expand_file(expansion *e, int file);

static void place_prelude(expansion *e)
{
    int prelude = (int)e->prelude;
    e->prelude = 0;
    if (prelude)
        expand_file(e, prelude);
}

/* A file that is being expanded is not included again, which ends every circle. */
static void include_file(expansion *e, int file, origin from)
{
    const kernel *k = e->kernel;
    const file_state *f = &e->files[file];
    bool is_spare =
        k->language->lacks_preprocessor ? f->lines != NULL : f->guarded && f->sure_copies >= MAX_GUARDED_COPIES;
    if (f->open || is_spare)
        return;
    e->n_includes++;
    if (e->n_includes > MAX_INCLUDES || e->text->len > MAX_TEXT_BYTES)
        e->refusal = g_strdup_printf("%s:%d: the includes expand without end: past %d files or %d MiB at %s",
                                     source_path(k, from.file), from.line, MAX_INCLUDES, MAX_TEXT_BYTES >> 20,
                                     source_path(k, file));
    else
        expand_file(e, file);
}

static void expand_line(expansion *e, const char *line, origin here)
{
    g_autofree char *name = source_included(line);
    int included = name ? source_find(e->kernel, here.file, name) : -1;
    if (included >= 0) {
        include_file(e, included, here);
        return;
    }
    if (is_spent(line) || !(e->text->len || *line))
        return;
    add_line(e, line, here);
    e->conditions += opens_condition(line);
    note_undef(e, line);
    if (token_directive(line, "version", "")) {
        e->has_version = true;
        place_macros(e);
        place_prelude(e);
    }
}

static void expand_file(expansion *e, int file)
{
    file_state *f = &e->files[file];
    if (!f->lines) {
        f->lines = source_code_lines(e->kernel, file);
        f->guard = find_guard(f->lines);
    }
    bool enclosed = f->guard != NULL, once = false;
    f->guarded |= enclosed;
    f->open = true;
    f->sure_copies += e->conditions == 0;
    e->conditions -= enclosed;
    origin here = {.file = file};
    for (char **line = f->lines; *line && (**line || line[1]) && !e->refusal; line++) {
        here.line++;
        if (once || !token_directive(*line, "pragma", "once")) {
            expand_line(e, *line, here);
        } else if (!e->kernel->language->lacks_preprocessor) {
            g_autofree char *guard = g_strdup_printf("#ifndef ASSAY_ONCE_%d\n#define ASSAY_ONCE_%d", file, file);
            add_line(e, guard, here);
            once = f->guarded = true;
        }
    }
    if (once)
        add_line(e, "#endif", here);
    e->conditions += enclosed;
    f->open = false;
}

static char *finish(expansion *e)
{
    for (size_t i = 0; i < SOURCE_MAX_FILES; i++) {
        g_strfreev(e->files[i].lines);
        g_free(e->files[i].guard);
    }
    return g_string_free(g_steal_pointer(&e->text), false);
}

static bool has_version(const kernel *k, size_t source)
{
    expansion e = {.kernel = k, .text = g_string_new(NULL)};
    expand_file(&e, (int)source);
    g_free(finish(&e));
    g_free(e.refusal);
    return e.has_version;
}

/* The error may be NULL. After one, the text is cut short. */
static char *expand(expansion *e, size_t source, GError **error)
{
    const kernel *k = e->kernel;
    const portable_manifest *portable = k->manifest->portable;
    const char *header = portable && portable->language->header ? portable->language->header : k->language->first_line;
    e->text = g_string_new(NULL);
    e->prelude = k->manifest->prelude;
    if (header) {
        add_line(e, header, e->macros_origin);
        place_macros(e);
    }
    if (e->prelude && !has_version(k, source))
        place_prelude(e);
    expand_file(e, (int)source);
    place_macros(e); /* with no #version line, they come last */
    if (e->refusal)
        error_set(error, ERROR_INPUT, "%s", e->refusal);
    g_free(e->refusal);
    return finish(e);
}

bool expanded_check(const kernel *k, size_t source, GError **error)
{
    GError *refusal = NULL;
    g_free(expand(&(expansion){.kernel = k}, source, &refusal));
    if (!refusal)
        return true;
    g_propagate_error(error, refusal);
    return false;
}

char *expanded_text(const kernel *k, size_t source, const char *macros)
{
    g_autofree char *text = expand(&(expansion){.kernel = k, .macros = macros}, source, NULL);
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
    g_autofree char *in_manifest = from.file == 0 ? manifest_place(e->kernel, from.line) : NULL;
    if (g_str_equal(matched, digits) && from.line < 0)
        g_string_append_printf(result, "%*s", (int)strlen(digits), "");
    else if (g_str_equal(matched, digits))
        g_string_append_printf(result, "%*d", (int)strlen(digits), from.line);
    else if (in_manifest)
        g_string_append(result, in_manifest);
    else
        g_string_append_printf(result, "%s:%d", source_path(e->kernel, from.file), from.line);
    return false;
}

void expanded_locate_error(const kernel *k, const pass *p, const char *macros, GError **error)
{
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(origin));
    expansion e = {.kernel = k, .macros = macros, .macros_origin.line = p->defines.line, .origins = origins};
    g_free(expand(&e, p->source, NULL));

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
