/* libassay: judges an engine's own kernels (CUDA, Metal, CPU SIMD, ...) with assay's cases, gates, shrinking and
 * reports. The engine registers a callback for an op; `assay list OP` names the op's variables and operands.
 *
 *     assay_session *session = assay_new("my engine");
 *     assay_register(session, "softmax", "avx2", NULL, my_softmax, NULL);
 *     int status = assay_check(session);
 *     fputs(assay_report(session), stdout);
 *     assay_free(session);
 *
 * Callbacks run on the calling thread unless the option "isolate" or "worker" is set. A session belongs to one thread
 * at a time. The library prints nothing. Build with `pkg-config --cflags --libs assay`. */
#ifndef ASSAY_H
#define ASSAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSAY_API __attribute__((visibility("default")))

/* The same as the exit status of the assay command. */
typedef enum {
    ASSAY_HELD = 0,       /* the call succeeded; of a run, no case failed unexpectedly */
    ASSAY_FAILED = 1,     /* a kernel was wrong or imprecise, or could not run a case */
    ASSAY_BAD_USAGE = 2,  /* assay_report() says what is wrong */
    ASSAY_NOTHING_RAN = 3 /* no case was judged */
} assay_status;

/* One run of one case. It lasts as long as the callback. */
typedef struct assay_call assay_call;

/* An operand in host memory, row by row. Poison surrounds it and fills an output, and is compared afterwards; to have
 * a device's stray reads and writes show as well, copy all of `guarded` there and back. */
typedef struct {
    void *data;
    const char *type;    /* "f32", "f16", "bf16", "i32", "q4_0", ... */
    size_t rows, cols;   /* no rows if the case lacks this operand, such as a mask */
    size_t row_bytes;    /* of a row's values */
    size_t stride_bytes; /* from row to row: `row_bytes`, unless the kernel handles OPERAND_stride */
    void *guarded;
    size_t guarded_bytes;
} assay_operand;

/* These three give zeros for a name that the op lacks, and the check then ends with ASSAY_BAD_USAGE. */
ASSAY_API assay_operand assay_get_operand(assay_call *call, const char *name);
ASSAY_API int64_t assay_get_size(assay_call *call, const char *name); /* a size or a flag */
ASSAY_API float assay_get_real(assay_call *call, const char *name);   /* such as `eps`, `base` or `scale` */

/* Runs the op, and returns ASSAY_HELD once the outputs are in place. ASSAY_NOTHING_RAN skips the case; any other value
 * fails it as a crash. Each case is run at least twice. */
typedef assay_status assay_callback(assay_call *call, void *user);

typedef struct assay_session assay_session;

/* `device` is what reports call the place where the callbacks run. */
ASSAY_API assay_session *assay_new(const char *device);
ASSAY_API void assay_free(assay_session *session);

/* Adds a kernel. `declarations` is NULL, or lines of a manifest, each ended by a newline or a semicolon:
 *     where = k % 256 == 0        the shapes that it takes
 *     handles = kv_type, masked   optional variables that it reads; the others keep their plain form
 *     types = x:f16, y:f16|bf16   the types that it takes for floating operands; assay_operand.type tells a case's
 *     rounds = x:q8, sum:f16      where it rounds to less than f32, which the bounds then allow for
 *     ignores = table             an operand that it does without
 *     zeroed = y                  an output that must start as zeros
 *     layout = w:planes           a rearrangement of the weights
 *     waives = ties               edges at which it makes no promise
 *     deterministic = false       two runs may differ
 * A failure here or in assay_set() also fails the session's checks, so a program may test the last status alone. */
ASSAY_API assay_status assay_register(assay_session *session, const char *op, const char *name,
                                      const char *declarations, assay_callback *callback, void *user);

/* Sets an option, as the assay command takes it. NULL resets it. A flag's value is "true" or "false".
 *     op, kernel, shape, seed, json          of assay_check() and assay_bench()
 *     suite, cases, case, junit              of assay_check()
 *     baseline, update-baseline, skips, flakes, shard, strict
 *     time, csv                              of assay_bench()
 * These make a crash or a hang in a callback the result of one case:
 *     isolate = true                         callbacks run in workers that are forked from the caller
 *     worker = COMMAND                       they run in workers that are started anew: see assay_serve()
 *     jobs, timeout, resume                  need one of those two */
ASSAY_API assay_status assay_set(assay_session *session, const char *name, const char *value);

/* Runs the cases on every kernel, and shrinks each kernel's first failure. */
ASSAY_API assay_status assay_check(assay_session *session);

/* Checks each kernel at each of its op's default shapes, or at those of the option "shape", which may be a sweep. Those
 * that pass are timed by the host's clock, on operands that no cache holds, with all that the callback does. The
 * outputs of the timed calls are judged too, and some further calls get other inputs at the same addresses. */
ASSAY_API assay_status assay_bench(assay_session *session);

/* For a program that cannot fork, because it has started threads or CUDA. Its option "worker" names a command, often
 * the program itself, that registers the same kernels in the same order and then calls this: if (assay_serve(session))
 *         return 0;
 * In a worker it runs callbacks until the check or benchmark ends, and returns 1. Anywhere else it returns 0 at once.
 */
ASSAY_API int assay_serve(assay_session *session);

/* The last run's report, or the error, as lines of text. It lasts until the next call on the session. */
ASSAY_API const char *assay_report(const assay_session *session);

ASSAY_API const char *assay_version(void);

#ifdef __cplusplus
}
#endif

#endif
