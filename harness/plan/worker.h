/* Carries tasks over a pool's socket, and does them at the other end. A task names its action and its subjects, so it
 * means the same to a forked worker and to a spawned one. */
#pragma once

#include "plan/pool_worker.h"
#include "plan/task.h"

json_t *worker_task_to_json(const plan_task *task);

/* The results in a worker's answer. */
GPtrArray *worker_read_answer(const json_t *answer);

typedef struct plan_worker plan_worker;

/* `actions` is NULL-ended. It opens no device until its first task. */
plan_worker *worker_new(const plan_action *const *actions);
void worker_free(plan_worker *w);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_worker, worker_free)

/* Makes a subject known. A task may also name any other manifest on the device of one that is known. */
void worker_add_subject(plan_worker *w, const test_subject *s);

pool_service worker_service(plan_worker *w);
