#include "report/text_table.h"

#include "report/escape.h"

typedef struct {
    char *text;
    const char *style;
} cell;

struct text_table {
    size_t columns;
    GArray *cells; /* the headings are the first row */
    bool *is_figure, *is_used;
};

static void cell_clear(void *c)
{
    g_free(((cell *)c)->text);
}

text_table *text_table_new(const char *const *headings)
{
    size_t columns = g_strv_length((char **)headings);
    text_table *t = g_new(text_table, 1);
    *t = (text_table){columns, g_array_new(false, false, sizeof(cell)), g_new(bool, columns), g_new0(bool, columns)};
    g_array_set_clear_func(t->cells, cell_clear);
    for (size_t c = 0; c < columns; c++) {
        t->is_figure[c] = *headings[c] == '>';
        text_table_add(t, "%s", headings[c] + t->is_figure[c]);
    }
    return t;
}

void text_table_free(text_table *t)
{
    if (!t)
        return;
    g_array_unref(t->cells);
    g_free(t->is_figure);
    g_free(t->is_used);
    g_free(t);
}

void text_table_add(text_table *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cell added = {g_strdup_vprintf(format, args)};
    va_end(args);
    if (*added.text && t->cells->len >= t->columns)
        t->is_used[t->cells->len % t->columns] = true;
    g_array_append_val(t->cells, added);
}

void text_table_skip(text_table *t, size_t count)
{
    while (count--)
        text_table_add(t, "%s", "");
}

void text_table_style(text_table *t, const char *style)
{
    g_array_index(t->cells, cell, t->cells->len - 1).style = style;
}

size_t text_table_rows(const text_table *t)
{
    return t->cells->len / t->columns - 1;
}

static const cell *cell_at(const text_table *t, size_t row, size_t column)
{
    return &g_array_index(t->cells, cell, row * t->columns + column);
}

static int width_of(const cell *c)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    escape_plain(shown, c->text);
    return (int)g_utf8_strlen(shown->str, -1);
}

void text_table_plain(GString *out, const text_table *t)
{
    g_autofree int *widths = g_new0(int, t->columns);
    for (size_t i = 0; i < t->cells->len; i++)
        widths[i % t->columns] = MAX(widths[i % t->columns], width_of(&g_array_index(t->cells, cell, i)));
    for (size_t row = 0; row <= text_table_rows(t); row++) {
        int owed = 0; /* spaces, written only once something follows them */
        for (size_t c = 0; c < t->columns; c++) {
            if (!t->is_used[c])
                continue;
            const cell *here = cell_at(t, row, c);
            int spare = widths[c] - width_of(here);
            owed += t->is_figure[c] ? spare : 0;
            if (*here->text) {
                g_string_append_printf(out, "%*s", owed, "");
                escape_plain(out, here->text);
                owed = 0;
            }
            owed += 2 + (t->is_figure[c] ? 0 : spare);
        }
        g_string_append_c(out, '\n');
    }
}

void text_table_markdown(GString *out, const text_table *t)
{
    for (size_t row = 0; row <= text_table_rows(t); row++) {
        for (size_t c = 0; c < t->columns; c++)
            if (t->is_used[c]) {
                g_string_append(out, "| ");
                escape_markdown(out, cell_at(t, row, c)->text);
                g_string_append_c(out, ' ');
            }
        g_string_append(out, "|\n");
        for (size_t c = 0; row == 0 && c < t->columns; c++)
            g_string_append(out, !t->is_used[c] ? "" : t->is_figure[c] ? "|--:" : "|---");
        g_string_append(out, row == 0 ? "|\n" : "");
    }
}

void text_table_html(GString *out, const text_table *t)
{
    g_string_append(out, "<div class=\"scroll\"><table>\n");
    for (size_t row = 0; row <= text_table_rows(t); row++) {
        g_string_append(out, "<tr>");
        for (size_t c = 0; c < t->columns; c++) {
            const cell *here = cell_at(t, row, c);
            if (!t->is_used[c])
                continue;
            g_string_append(out, row ? "<td" : "<th");
            if (t->is_figure[c] || here->style)
                g_string_append_printf(out, " class=\"%s%s\"", t->is_figure[c] ? "figure " : "",
                                       here->style ? here->style : "");
            g_string_append_c(out, '>');
            escape_html(out, here->text);
            g_string_append(out, row ? "</td>" : "</th>");
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table></div>\n");
}
