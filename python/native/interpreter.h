/* What a worker asks of the Python interpreter that it lives in. assay/_worker.py is the other end. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    ANSWER_DONE,
    ANSWER_RAISED,   /* the function did, and the process is still sound */
    ANSWER_DECLINED, /* the case is skipped */
    ANSWER_LOST,     /* the device is of no more use */
} interpreter_answer;

/* Operands lie in buffers that Python owns, so a view that a function keeps never points into freed memory. */
typedef struct {
    interpreter_answer (*store)(uint64_t buffer, const void *from, uint64_t bytes); /* makes the buffer if it is new */
    interpreter_answer (*load)(uint64_t buffer, void *to);
    interpreter_answer (*release)(uint64_t buffer);
    interpreter_answer (*prepare)(unsigned function, const char *arguments); /* queues a call; see parameters.h */
    interpreter_answer (*launch)(void); /* makes the queued calls, and waits for the device. Only this is timed */
    interpreter_answer (*finish)(void); /* forgets them */
    const char *(*explain)(void);       /* the last answer */
} interpreter_hooks;

typedef struct {
    interpreter_hooks hooks;
    uint64_t buffers; /* so far. They are numbered from 0 */
    interpreter_answer failure;
    char *explanation; /* of the latest failure, whole: a verdict has no room for a traceback */
} interpreter;

/* Turns any answer but ANSWER_DONE into an error. */
bool interpreter_agrees(interpreter *python, interpreter_answer answer, GError **error);

void interpreter_forget_failure(interpreter *python);
