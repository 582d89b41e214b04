/* What the files that write the page share. */
#pragma once

#include "report/page.h"
#include "report/plot.h"

/* Appends markup in which each %s stands for an argument as text. There is no other conversion. */
void page_put(page *p, const char *markup, ...);

/* Draws a figure, unless it is empty, and frees the plot. The file's name is made of `kind` and `subject`. */
void page_figure(page *p, plot *figure, const char *kind, const char *subject);

/* The results of one op, or of one kernel, on one device. */
typedef struct {
    document_summary count;
    double max_ulp, bound_used; /* of those that pass */
} tally;

tally tally_of(const json_t *results);

/* Each of these writes nothing if it has nothing to show. */
void section_failures(page *p, const collection *c);
void section_matrix(page *p, const collection *c);
void section_accuracy(page *p, const collection *c);
void section_speed(page *p, const collection *c);
