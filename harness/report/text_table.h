/* A table of texts, written for a terminal, Markdown or HTML. Any bytes may stand in a cell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct text_table text_table;

/* `headings` is NULL-ended. One that starts with '>' is of a column of figures, which is set to the right. A column
 * whose cells are all empty is left out. */
text_table *text_table_new(const char *const *headings);
void text_table_free(text_table *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_table, text_table_free)

/* Cells are added row by row. */
void text_table_add(text_table *t, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fills the row that has been begun with `count` empty cells. */
void text_table_skip(text_table *t, size_t count);

/* Gives the last cell an HTML class, which must be a constant. */
void text_table_style(text_table *t, const char *style);

size_t text_table_rows(const text_table *t);

typedef void text_table_writer(GString *out, const text_table *t);
text_table_writer text_table_plain, text_table_markdown, text_table_html;
