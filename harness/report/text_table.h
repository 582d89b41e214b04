/* A table of texts, written for a terminal, Markdown or HTML. Any bytes may stand in a cell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { TEXT_TABLE_COLUMNS = 13 };

typedef struct text_table text_table;

/* Takes the headings. One that starts with '>' is of a column of figures, which is set to the right. A column whose
 * cells are all empty is left out. */
#define text_table_new(...) text_table_of((const char *[TEXT_TABLE_COLUMNS]){__VA_ARGS__})
text_table *text_table_of(const char *const *headings);
void text_table_free(text_table *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_table, text_table_free)

/* Takes the cells of a row, and copies them. One that is NULL or left out is empty. */
#define text_table_add(t, ...) text_table_add_row(t, (const char *[TEXT_TABLE_COLUMNS]){__VA_ARGS__})
void text_table_add_row(text_table *t, const char *const *cells);

/* Formats a text for a cell. The table keeps it. */
const char *text_cell(text_table *t, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A count of 0 leaves the cell empty. */
const char *text_count_cell(text_table *t, size_t count);

/* Gives a cell of the last row an HTML class, which must be a constant. One of the class "command" is set as one. */
void text_table_style(text_table *t, size_t column, const char *style);

bool text_table_is_empty(const text_table *t);

/* An empty table gives nothing. The first two start any other with a blank line. */
typedef void text_table_writer(GString *out, const text_table *t);
text_table_writer text_table_plain, text_table_markdown, text_table_html;
