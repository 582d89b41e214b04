/* A table of texts, written for a terminal, Markdown or HTML. Any bytes may stand in a cell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct sheet sheet;

/* `headings` is NULL-ended. One that starts with '>' is of a column of figures, which is set to the right. A column
 * whose cells are all empty is left out. */
sheet *sheet_new(const char *const *headings);
void sheet_free(sheet *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet, sheet_free)

/* Cells are added row by row. */
void sheet_add(sheet *t, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fills the row that has been begun with `count` empty cells. */
void sheet_skip(sheet *t, size_t count);

/* Gives the last cell an HTML class, which must be a constant. */
void sheet_style(sheet *t, const char *style);

size_t sheet_rows(const sheet *t);

typedef void sheet_writer(GString *out, const sheet *t);
sheet_writer sheet_plain, sheet_markdown, sheet_html;
