/* What the files of the SPIR-V interpreter share. It runs one workgroup at a time, all of whose invocations, the lanes,
 * go through the code together. Races are found by what orders two accesses, and not by the order in which they ran.
 *
 * A value is a row of 64-bit cells, one for each of its scalars, which hold their bits. */
#pragma once

#include "device/backend.h"
#include "sanitize/host_launch.h"

enum { MOST_LANES = 1024 };

#define INTERPRETER_TOO_LONG "the kernel runs too long for the interpreter"

/* Opcodes that are newer than some headers: SPV_KHR_cooperative_matrix, then SPV_EXT_replicated_composites. */
enum {
    OP_TYPE_MATRIX = 4456,
    OP_MATRIX_LOAD,
    OP_MATRIX_STORE,
    OP_MATRIX_MULTIPLY_ADD,
    OP_MATRIX_LENGTH,
    OP_CONSTANT_REPLICATE,
    OP_SPEC_CONSTANT_REPLICATE,
    OP_CONSTRUCT_REPLICATE,
};

typedef struct value_type value_type;
struct value_type {
    unsigned bits; /* of its scalars, unless it is a struct */
    bool is_float;
    uint32_t cells, bytes;
    uint32_t count, stride;    /* of its elements or members. A runtime array has a count of 0 */
    const value_type *element; /* or what it points to */
    const value_type **members;
    uint32_t *offsets;      /* of its members */
    uint32_t rows, columns; /* of a cooperative matrix, whose `count` is that of one lane's elements */
};

/* In an access's `who`, beside the number of a subgroup's first invocation: any of its invocations may have made it. */
static const uint32_t WHOLE_SUBGROUP = 1U << 31;

typedef struct {
    uint32_t time; /* 0 if there was none */
    uint32_t who;  /* the invocation's number in the dispatch */
    uint32_t site; /* the instruction's place in the module */
} access_record;

/* Of one scalar of memory that lanes share. */
typedef struct {
    access_record write, first_read, last_read;
    bool many_writers; /* of the same value, with nothing to order them */
} access_history;

typedef struct {
    const char *name;
    uint8_t *bytes;
    uint64_t size;
    uint64_t slack;            /* as host_binding has it */
    uint64_t lane_bytes;       /* from one lane's copy to the next, or 0 if they share it */
    uint8_t *is_set;           /* by byte; NULL for a buffer or a built-in */
    access_history *histories; /* by granule; NULL where there can be no race */
    bool is_overlap;           /* as host_binding has it */
} memory_object;

/* One lane's access, which may be of many scalars. */
typedef struct {
    const memory_object *memory;
    access_record record;
    uint32_t lane;
    bool is_past; /* an index that led to it was past its array */
    bool is_atomic;
} lane_access;

/* A pointer's cell has its variable's id, above an offset of 32 bits. */
static const uint64_t POINTER_IS_PAST = 1ULL << 63;

typedef struct {
    const uint32_t *at;     /* the instruction that defines it */
    const value_type *type; /* its type; or itself, if it is one */
    uint64_t *cells;
    uint32_t lane_cells; /* from one lane's value to the next, or 0 for a constant */
    const char *name;
    bool starts_loop;                   /* of a label */
    uint32_t stride, binding, built_in; /* its decorations. The last is 1 + SpvBuiltIn */
    memory_object memory;               /* of a variable */
} spirv_id;

/* A read of something undefined, which is a fault if an output depends on it. */
typedef struct {
    size_t dispatch;
    uint32_t site;
    char *finding;
} suspect_read;

/* What lasts through the runs of a launch. The first run gathers suspects, and in later ones they read poison. */
typedef struct {
    GArray *suspects;         /* of suspect_read */
    GHashTable *racing_reads; /* a set of keys */
    bool is_rerun;
    const suspect_read *only; /* to poison; NULL for all */
    uint8_t poison;
    uint64_t steps_left;
    gint64 deadline;
} inquiry;

/* How far a workgroup has come with the counters of `overlap`. */
typedef struct {
    uint32_t polls, wait_time; /* when it saw that the dispatch before had ended; 0 if it has not */
    access_record write;       /* its last one to a buffer */
    bool has_announced;
} overlap_progress;

typedef struct {
    const host_dispatch *dispatch;
    inquiry *inquiry;
    spirv_module *module;
    spirv_id *ids;
    GPtrArray *globals; /* of spirv_id: the variables outside functions */
    uint32_t local[3], lanes, subgroup_size;
    uint32_t granule; /* the size of the smallest scalar */

    uint32_t *active, n_active; /* the lanes that run the present instruction */
    uint32_t first_invocation;  /* of the workgroup */
    /* The clock ticks at whatever orders accesses. These are the workgroup's last barrier and its last atomic. */
    uint32_t clock, barrier_time, atomic_time, subgroup_times[MOST_LANES];

    struct {
        uint32_t *counters; /* NULL unless the dispatch overlaps */
        uint32_t awaited_in_the_end;
        overlap_progress group;
    } overlap;

    GError *stop; /* a finding, or why it cannot go on */
    dev_owner owner;
} machine;

#define EACH_LANE(lane, m)                                                                                             \
    for (uint32_t each_ = 0, (lane); each_ < (m)->n_active && ((lane) = (m)->active[each_], true); each_++)

static inline uint64_t *cells_of(const machine *m, uint32_t id, uint32_t lane)
{
    return m->ids[id].cells + (size_t)lane * m->ids[id].lane_cells;
}

static inline const value_type *type_of(const machine *m, uint32_t id)
{
    return m->ids[id].type;
}

static inline int64_t sign_extend(uint64_t cell, unsigned bits)
{
    return (int64_t)(cell << (64 - bits)) >> (64 - bits);
}

static inline uint64_t keep_bits(uint64_t cell, unsigned bits)
{
    return cell & UINT64_MAX >> (64 - bits);
}

static inline uint64_t saturate(int64_t whole, unsigned bits, bool is_signed)
{
    int64_t most = INT64_MAX >> (64 - MIN(bits + !is_signed, 64)), least = is_signed ? -most - 1 : 0;
    return keep_bits(CLAMP(whole, least, most), bits);
}

/* module.c */
void machine_load(machine *m);
char *machine_place(const machine *m, uint32_t site); /* FILE:LINE */
void machine_refuse(machine *m, const uint32_t *at);  /* stops at an instruction that is not modelled */

/* control.c */
void machine_run_workgroup(machine *m, const uint32_t group[3]);

/* Each of these runs an instruction for the active lanes. It returns false if that is not one of its own. */
bool execute_memory(machine *m, const uint32_t *at);
bool execute_matrix(machine *m, const uint32_t *at);
bool execute_value(machine *m, const uint32_t *at);
bool execute_arithmetic(machine *m, const uint32_t *at);
bool execute_subgroup(machine *m, const uint32_t *at);

/* arithmetic.c. An operation is an SpvOp, or EXTENDED + an instruction of GLSL.std.450. */
enum { EXTENDED = 1 << 16 };
double real_of(uint64_t cell, unsigned bits);
uint64_t cell_of(double real, unsigned bits);
uint64_t combine(unsigned operation, const value_type *type, uint64_t a, uint64_t b);

/* memory.c */
void order_subgroups(machine *m); /* those that have an active lane */
lane_access access_by_subgroup(const machine *m, const uint32_t *at, uint64_t pointer, uint32_t first_lane);
uint64_t load_scalar(const machine *m, const lane_access *a, const value_type *type, uint64_t offset);
void store_scalar(machine *m, const lane_access *a, const value_type *type, uint64_t offset, uint64_t cell);

/* overlap.c. The awaited counter is undone for a few polls, and then has the value that overlap_begin() was given. */
uint32_t *overlap_counters(const host_dispatch *dispatch); /* or NULL */
void overlap_begin(machine *m, uint32_t awaited_in_the_end);
void overlap_note_atomic(machine *m, SpvOp op, uint32_t offset); /* before it runs on a counter */
void overlap_note_write(machine *m, access_record write);
void overlap_judge_counter(machine *m);

/* matrix.c */
void read_matrix_type(machine *m, const uint32_t *at, value_type *type);

/* subgroup.c. The active lanes of one subgroup, in order. */
typedef struct {
    const uint32_t *lanes;
    uint32_t count;
} subgroup;

/* Goes from zeros to the first subgroup with an active lane, and from each to the next. False after the last. */
bool next_subgroup(const machine *m, subgroup *s);
