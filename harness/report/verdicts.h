/* The results of a check, one at a time, as text for people. */
#pragma once

#include "result/document.h"

/* Whether its message is what a probe found out about the device. */
bool verdicts_is_finding(const test_result *r);

/* Appends one labelled text, unless that is NULL or empty. */
typedef void fact_writer(GString *out, const char *label, const char *text);

/* The facts of a failure: the gate, the pattern, the worst element, the smallest case, and how to replay. */
void verdicts_explain(GString *out, const test_result *r, fact_writer *add);

/* Those facts in lines, under a headline. */
char *verdicts_describe(const test_result *r);

/* Its status in a word, or what a baseline makes of that. */
const char *verdicts_headline(const test_result *r);

/* Appends a line for each thing that the run was asked to show, and did not. */
void verdicts_list_gaps(GString *out, const result_document *d);
