/* Finds the fastest settings of some kernels at one shape. It only makes jobs and reads their results. */
#pragma once

#include "bench/runner.h"

typedef struct {
    const dev_info *device;
    size_t exhaustive;         /* a kernel with at most this many variants has all of them tried */
    const char *const *pinned; /* NULL-ended, or NULL: names of settings that stay as they are */
} search_options;

typedef struct search search;

/* Starts from the job's kernels, which it copies. Others are searched one setting at a time, until none helps. */
search *search_new(const bench_job *start, const search_options *options);
void search_free(search *s);

/* The next job, or NULL at the end. The last one sets each kernel's best variant against the
 * others' and against where it started. */
bench_job *search_next(search *s);
void search_take(search *s, const bench_job *job, json_t *results);

/* The latest result of every variant, the fastest first. Each kernel's best has "winner": true. */
json_t *search_results(const search *s);

/* The best variant of the start's kernel `index` and its time, or NULL if none passed. */
const kernel *search_winner(const search *s, size_t index, double *seconds);
