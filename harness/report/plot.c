#include "report/plot.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "report/escape.h"

enum { LONGEST_TEXT = 72 };

typedef struct {
    char *style;
    GString *rows;
} point_set;

struct plot {
    int width, height;
    GString *script;
    GArray *sets;
    GPtrArray *texts, *stand_ins;
};

static void set_clear(void *data)
{
    point_set *set = data;
    g_free(set->style);
    g_string_free(set->rows, true);
}

plot *plot_new(int width, int height)
{
    plot *p = g_new(plot, 1);
    *p = (plot){width,
                height,
                g_string_new(NULL),
                g_array_new(false, false, sizeof(point_set)),
                g_ptr_array_new_with_free_func(g_free),
                g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(p->sets, set_clear);
    plot_say(p, "set terminal svg size %d,%d dynamic enhanced font 'sans-serif,12' background 'white'", width, height);
    plot_say(p, "set border 3 lc rgb '#8a929c'\nset tics nomirror out scale 0.5,0 textcolor rgb '#3c434c'");
    plot_say(p, "set xtics offset 0,0.3\nset xlabel offset 0,0.8");
    plot_say(p, "set grid lt 1 lc rgb '#e8ebee'\nset key Left reverse samplen 2 font ',11'");
    return p;
}

void plot_free(plot *p)
{
    if (!p)
        return;
    g_string_free(p->script, true);
    g_array_unref(p->sets);
    g_ptr_array_unref(p->texts);
    g_ptr_array_unref(p->stand_ins);
    g_free(p);
}

#define FORMATTED(format)                                                                                              \
    ({                                                                                                                 \
        va_list args;                                                                                                  \
        va_start(args, format);                                                                                        \
        char *formatted = g_strdup_vprintf(format, args);                                                              \
        va_end(args);                                                                                                  \
        formatted;                                                                                                     \
    })

void plot_say(plot *p, const char *format, ...)
{
    g_autofree char *line = FORMATTED(format);
    g_string_append_printf(p->script, "%s\n", line);
}

const char *plot_text(plot *p, const char *format, ...)
{
    g_autofree char *given = FORMATTED(format);
    g_autoptr(GString) text = g_string_new(NULL);
    escape_plain(text, given);
    long length = g_utf8_strlen(text->str, -1);
    if (length > LONGEST_TEXT) {
        length = LONGEST_TEXT;
        g_string_truncate(text, (size_t)(g_utf8_offset_to_pointer(text->str, length - 1) - text->str));
        g_string_append(text, "\u2026");
    }
    GString *stand_in = g_string_new(NULL);
    g_string_printf(stand_in, "'Q%uQ", p->texts->len);
    while ((long)stand_in->len <= length)
        g_string_append_c(stand_in, 'x');
    g_string_append_c(stand_in, '\'');
    g_ptr_array_add(p->texts, g_strdup(text->str));
    g_ptr_array_add(p->stand_ins, g_string_free(stand_in, false));
    return p->stand_ins->pdata[p->stand_ins->len - 1];
}

void plot_series(plot *p, const char *title, const char *style, ...)
{
    g_autofree char *how = FORMATTED(style);
    point_set set = {g_strconcat(how, title ? " title " : " notitle", title, NULL), g_string_new(NULL)};
    g_array_append_val(p->sets, set);
}

void plot_row(plot *p, const char *format, ...)
{
    g_autofree char *row = FORMATTED(format);
    g_string_append_printf(g_array_index(p->sets, point_set, p->sets->len - 1).rows, "%s\n", row);
}

bool plot_is_empty(const plot *p)
{
    for (size_t i = 0; i < p->sets->len; i++)
        if (g_array_index(p->sets, point_set, i).rows->len)
            return false;
    return true;
}

/* Okabe and Ito's, without the vermilion, which is too near the red of a failure. */
const char *plot_colour(size_t index)
{
    static const char *const colours[] = {"'#0072b2'", "'#e69f00'", "'#009e73'", "'#cc79a7'",
                                          "'#56b4e9'", "'#6a4c93'", "'#8c6d1f'"};
    return colours[index % G_N_ELEMENTS(colours)];
}

int plot_mark(size_t index)
{
    static const int marks[] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
    return marks[index % G_N_ELEMENTS(marks)];
}

static GString *whole_script(const plot *p)
{
    GString *script = g_string_new(p->script->str);
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < p->sets->len; i++) {
        const point_set *set = &g_array_index(p->sets, point_set, i);
        if (!set->rows->len)
            continue;
        g_string_append_printf(script, "$set%zu << END\n%sEND\n", i, set->rows->str);
        g_string_append_printf(command, "%s $set%zu %s", command->len ? "," : "plot", i, set->style);
    }
    g_string_append_printf(script, "%s\n", command->str);
    return script;
}

static char *run_gnuplot(const GString *script, GError **error)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");
    if (!program)
        return fail_null(error, ERROR_NO_DEVICE, "gnuplot is not installed");
    g_autofree char *path = NULL;
    g_autofree char *svg = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0, file = g_file_open_tmp("assay-XXXXXX.gp", &path, &cause);
    bool ran = file >= 0 && close(file) == 0 && file_write(path, script->str, script->len, &cause) &&
               g_spawn_sync(NULL, (char *[]){program, "--default-settings", path, NULL}, NULL, 0, NULL, NULL, &svg,
                            &complaint, &status, &cause);
    if (path)
        g_unlink(path);
    if (ran && status == 0 && strstr(svg, "</svg>"))
        return g_steal_pointer(&svg);
    const char *last_line = ran ? strrchr(g_strstrip(complaint), '\n') : NULL;
    return fail_null(error, ERROR_INPUT, "gnuplot failed: %s",
                     last_line ? last_line + 1
                     : ran     ? complaint
                     : cause   ? cause->message
                               : "");
}

static void rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *old = *text;
    *text = g_regex_replace(regex, old, -1, 0, replacement, 0, NULL);
}

/* Much of what gnuplot writes is defaults, empty groups and definitions that nothing uses. */
static void shrink(char **svg, const plot *p)
{
    static const char *const needless[] = {
        "<(title|desc)>.*?</\\1>",
        "<filter .*?</filter>",
        " (stroke-linecap=\"butt\"|stroke-linejoin=\"miter\"|stroke-width=\"1.00\"|font-family=\"sans-serif\")",
        "<(\\w+) id='(gp\\w+)'[^>]*/>(?!.*#\\2')",
        " id=\"gnuplot_\\w+\" ?",
        "<g[^>]*>\\s*</g>",
        "(?<=\\d)\\.00?(?=[,)'\" ])(?![^<>]*</t)",
    };
    g_autofree char *root = g_strdup_printf(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" viewBox=\"0 0 %d %d\" "
        "width=\"%d\" height=\"%d\" font-family=\"sans-serif\" style=\"image-rendering:pixelated\">",
        p->width, p->height, p->width, p->height);
    /* What one round removes may leave more with no use. */
    for (size_t i = 0; i < 3 * G_N_ELEMENTS(needless); i++)
        rewrite(svg, needless[i % G_N_ELEMENTS(needless)], "");
    rewrite(svg, "<tspan ?>([^<]*)</tspan>", "\\1");
    rewrite(svg, "^.*?<svg[^>]*>", root);
    rewrite(svg, "[ \t]*\n\\s*", "\n");
    rewrite(svg, "[ \t]+", " ");
}

static gboolean restore_text(const GMatchInfo *match, GString *out, void *texts)
{
    g_autofree char *digits = g_match_info_fetch(match, 1);
    guint64 index = g_ascii_strtoull(digits, NULL, 10);
    escape_html(out, index < ((GPtrArray *)texts)->len ? ((GPtrArray *)texts)->pdata[index] : "");
    return false;
}

char *plot_draw(const plot *p, GError **error)
{
    g_autoptr(GString) script = whole_script(p);
    g_autofree char *svg = run_gnuplot(script, error);
    if (!svg)
        return NULL;
    shrink(&svg, p);
    g_autoptr(GRegex) stand_in = g_regex_new("(?<=>)Q(\\d+)Qx*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(stand_in, svg, -1, 0, 0, restore_text, p->texts, NULL);
}
