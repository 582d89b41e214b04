/* A page that is being written: its markup and its figures. */
#pragma once

#include "report/plot.h"

typedef struct {
    GString *html;
    GHashTable *figures; /* SVG by file name, such as "roofline-vulkan-llvmpipe.svg" */
    char *note;          /* why figures are missing, or NULL */
} page;

/* Appends markup in which each %s stands for an argument as text. There is no other conversion. */
void page_put(page *p, const char *markup, ...);

/* Draws a figure, unless it is empty, and frees the plot. The file's name is made of `kind` and `subject`. */
void page_figure(page *p, plot *figure, const char *kind, const char *subject);
