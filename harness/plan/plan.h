/* A plan says which cases run on which subjects. It is a list of jobs, and making it loads no driver. */
#pragma once

#include "plan/task.h"

/* Cases that are drawn when they are needed, so that a long run takes no memory for them. */
typedef struct {
    size_t count;
    op_shape pinned; /* unfinished: its given variables keep their values */
    double budget;   /* of work, for each */
    uint64_t seed;
    unsigned repeats;
} random_cases;

/* A row of tests on one subject, or on several that are timed side by side. Its tests are numbered from 0. */
typedef struct {
    GArray *subjects;    /* of test_subject */
    GArray *steps;       /* of plan_step */
    random_cases random; /* to judge after those */
    task_settings settings;
    char *refusal; /* if set, the job is one test: a skip for this reason */
    bool serial;   /* its tests run in order, in one worker */
    bool fresh;    /* that worker has served no other job */
    size_t number; /* for the plan's maker, */
    void *owner;   /* as is this */

    /* The run's own. */
    size_t next, failures, timeouts;
    GPtrArray *kernels; /* that its subjects point to */
} plan_job;

plan_job *job_new(void);
void job_free(plan_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_job, job_free)

/* The job keeps a copy of the subject's kernel, if it has one. */
void job_add_subject(plan_job *job, test_subject s);

void job_add_step(plan_job *job, const plan_action *action, const op_case *c, unsigned repeats);

/* Makes an array of plan_step the job's, without a copy. */
void job_share_steps(plan_job *job, GArray *steps);

static inline const test_subject *job_subject(const plan_job *job, size_t index)
{
    return &g_array_index(job->subjects, test_subject, index);
}

static inline plan_step *job_listed_step(const plan_job *job, size_t index)
{
    return &g_array_index(job->steps, plan_step, index);
}

size_t job_count(const plan_job *job);

/* Fails with the reason for a skip if a test cannot run. The step then has a case only if its shape has an op. */
bool job_step(const plan_job *job, size_t test, plan_step *step, GError **error);

/* Whether the job's first subject can run a shape. An expression that fails is left for the run to report. */
bool job_fits(const plan_job *job, const op_shape *shape, GError **error);

/* The stream that a case is made from. Each has its own, so that it can be made without those before it. */
rng job_stream(const plan_job *job, const char *label, size_t number);

/* A seed of few digits, for a case's ID. */
uint64_t job_short_seed(rng *r);

/* An array of plan_job, which it frees. */
typedef GPtrArray test_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_plan, g_ptr_array_unref)

test_plan *plan_new(void);

/* A digest of all that decides which tests a plan has. */
char *plan_digest(const test_plan *plan);

/* Appends a job, and returns it. */
plan_job *plan_add(test_plan *plan, plan_job *job);
