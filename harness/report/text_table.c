#include "report/text_table.h"

#include <string.h>

#include "report/escape.h"

/* In characters, on a page: a cell that stays on one line, and a row that fits without smaller type. */
enum { SHORT_TEXT = 22, ROOMY_ROW = 140 };

typedef struct {
    const char *texts[TEXT_TABLE_COLUMNS], *styles[TEXT_TABLE_COLUMNS];
} table_row;

struct text_table {
    GPtrArray *rows; /* the headings are the first */
    GPtrArray *texts;
    bool is_figure[TEXT_TABLE_COLUMNS], is_used[TEXT_TABLE_COLUMNS];
    long widths[TEXT_TABLE_COLUMNS];
};

text_table *text_table_of(const char *const *headings)
{
    text_table *t = g_new(text_table, 1);
    *t = (text_table){.rows = g_ptr_array_new_with_free_func(g_free), .texts = g_ptr_array_new_with_free_func(g_free)};
    const char *names[TEXT_TABLE_COLUMNS] = {0};
    for (size_t c = 0; c < TEXT_TABLE_COLUMNS && headings[c]; c++) {
        t->is_figure[c] = *headings[c] == '>';
        names[c] = headings[c] + t->is_figure[c];
    }
    text_table_add_row(t, names);
    return t;
}

void text_table_free(text_table *t)
{
    g_ptr_array_unref(t->rows);
    g_ptr_array_unref(t->texts);
    g_free(t);
}

void text_table_add_row(text_table *t, const char *const *cells)
{
    table_row *row = g_new0(table_row, 1);
    for (size_t c = 0; c < TEXT_TABLE_COLUMNS; c++) {
        char *text = escape_plain(cells[c] ? cells[c] : "");
        g_ptr_array_add(t->texts, text);
        row->texts[c] = text;
        t->widths[c] = MAX(t->widths[c], g_utf8_strlen(text, -1));
        t->is_used[c] |= *text && t->rows->len;
    }
    g_ptr_array_add(t->rows, row);
}

const char *text_cell(text_table *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(t->texts, text);
    return text;
}

const char *text_count_cell(text_table *t, size_t count)
{
    return count ? text_cell(t, "%zu", count) : NULL;
}

void text_table_style(text_table *t, size_t column, const char *style)
{
    ((table_row *)t->rows->pdata[t->rows->len - 1])->styles[column] = style;
}

bool text_table_is_empty(const text_table *t)
{
    return t->rows->len == 1;
}

void text_table_plain(GString *out, const text_table *t)
{
    for (size_t r = 0; !text_table_is_empty(t) && r < t->rows->len; r++) {
        const table_row *row = t->rows->pdata[r];
        g_autoptr(GString) line = g_string_new(r ? "" : "\n");
        for (size_t c = 0; c < TEXT_TABLE_COLUMNS; c++) {
            int spare = (int)(t->widths[c] - g_utf8_strlen(row->texts[c], -1)), before = t->is_figure[c] ? spare : 0;
            if (t->is_used[c])
                g_string_append_printf(line, "%*s%s%*s  ", before, "", row->texts[c], spare - before, "");
        }
        g_string_append_printf(out, "%s\n", g_strchomp(line->str));
    }
}

void text_table_markdown(GString *out, const text_table *t)
{
    for (size_t r = 0; !text_table_is_empty(t) && r < t->rows->len; r++) {
        const table_row *row = t->rows->pdata[r];
        g_autoptr(GString) line = g_string_new("|"), rule = g_string_new("|");
        for (size_t c = 0; c < TEXT_TABLE_COLUMNS; c++) {
            if (!t->is_used[c])
                continue;
            g_autofree char *text = escape_markdown(row->texts[c]);
            g_string_append_printf(line, " %s |", text);
            g_string_append(rule, t->is_figure[c] ? "--:|" : "---|");
        }
        g_string_append_printf(out, r ? "%s\n" : "\n%s\n%s\n", line->str, rule->str);
    }
}

/* A shape or a case's ID has no space at which a browser could break it. */
static void put_long_text(GString *out, const char *text)
{
    const char *separators = strchr(text, ' ') ? "" : ",:";
    while (*text) {
        size_t length = strcspn(text, separators);
        g_autofree char *part = g_strndup(text, length + 1);
        text += strlen(part);
        markup_append(out, *text ? "%s<wbr>" : "%s", part);
    }
}

/* Short texts stay on one line, so that only the long ones give way where a table is wide. */
static void put_html_cell(GString *out, const char *text, bool is_figure, const char *style)
{
    bool is_command = g_strcmp0(style, "command") == 0, is_long = strlen(text) > SHORT_TEXT && !is_figure;
    if (is_command) {
        g_string_append(out, "<td class=\"wide\">");
        markup_append_command(out, text, HALF_COMMAND_WIDTH);
    } else if (is_long) {
        markup_append(out, "<td class=\"long %s\">", style);
        put_long_text(out, text);
    } else if (is_figure || style) {
        markup_append(out, "<td class=\"%s%s\">%s", is_figure ? "figure " : "", style, text);
    } else {
        markup_append(out, "<td>%s", text);
    }
    g_string_append(out, "</td>");
}

void text_table_html(GString *out, const text_table *t)
{
    if (text_table_is_empty(t))
        return;
    long width = 0;
    for (size_t c = 0; c < TEXT_TABLE_COLUMNS; c++)
        width += t->is_used[c] ? MIN(t->widths[c], SHORT_TEXT) + 2 : 0;
    g_string_append_printf(out, "<div class=\"scroll\"><table%s>\n", width > ROOMY_ROW ? " class=\"dense\"" : "");
    for (size_t r = 0; r < t->rows->len; r++) {
        const table_row *row = t->rows->pdata[r];
        g_string_append(out, "<tr>");
        for (size_t c = 0; c < TEXT_TABLE_COLUMNS; c++)
            if (t->is_used[c] && r)
                put_html_cell(out, row->texts[c], t->is_figure[c], row->styles[c]);
            else if (t->is_used[c])
                markup_append(out, t->is_figure[c] ? "<th class=\"figure\">%s</th>" : "<th>%s</th>", row->texts[c]);
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table></div>\n");
}
