/* Appends any bytes so that they stay text in another language. Invalid UTF-8 and control characters are replaced. */
#pragma once

#include <glib.h>

typedef void escape_function(GString *out, const char *text);

/* On one line, for a terminal. */
escape_function escape_plain;

/* For an element's content or a quoted attribute. Line breaks stay. */
escape_function escape_html;

/* For a line of text or a table's cell. */
escape_function escape_markdown;

/* A whole field. One that a spreadsheet would take for a formula gets an apostrophe before it. */
escape_function escape_csv;
