/* Finds the fastest settings of some kernels at one shape. It only makes jobs and reads their results. */
#pragma once

#include "bench/job_list.h"

typedef struct {
    const job_request *request;
    size_t exhaustive;         /* a kernel with at most this many variants has all of them tried */
    const char *const *pinned; /* NULL-ended, or NULL: names of settings that stay as they are */
} search_options;

typedef struct search search;

/* Starts from the job's kernels, which it copies. One with more variants is searched a setting at a time, until none
 * helps. The request must outlive the search. */
search *search_new(const plan_job *start, const search_options *options);
void search_free(search *s);

/* The next job, or NULL at the end. The last one sets each kernel's best variant against the
 * others' and against where it started. */
plan_job *search_next(search *s);
void search_take(search *s, const plan_job *job, const GPtrArray *results);

/* The latest result of every variant, the fastest first. Each kernel's best is marked as the winner. */
GPtrArray *search_results(const search *s);

/* The best variant of the start's kernel `index` and its time, or NULL if none passed. */
const kernel *search_winner(const search *s, size_t index, double *seconds);
