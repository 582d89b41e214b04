/* The page's sections. Each writes nothing if it has nothing to show. */
#pragma once

#include "report/collection.h"
#include "report/html.h"

void section_failures(page *p, const collection *c);
void section_matrix(page *p, const collection *c);
void section_accuracy(page *p, const collection *c);
void section_speed(page *p, const collection *c);
