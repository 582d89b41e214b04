/* One HTML page that needs no other file. */
#pragma once

#include "report/collection.h"

typedef struct {
    GString *html;
    GHashTable *figures; /* SVG by file name, such as "roofline-vulkan-llvmpipe.svg" */
    char *note;          /* why figures are missing, or NULL */
} page;

page *page_new(const collection *c);
void page_free(page *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(page, page_free)
