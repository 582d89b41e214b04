/* One HTML page that needs no other file. */
#pragma once

#include "report/html.h"

page *page_new(const collection *c);
void page_free(page *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(page, page_free)

/* Writes each figure into a folder, as SVG. */
bool page_write_figures(const page *p, const char *folder, GError **error);
