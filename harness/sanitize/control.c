/* Branches, calls and barriers. Of the lanes in a function, those at the earliest block run first. A construct's merge
 * block follows its body, so lanes that part meet again there. */
#include <string.h>

#include "sanitize/machine.h"

enum { STEPS_PER_LOOK = 1 << 18 }; /* at the clock */

/* One call of a function, by lane. */
typedef struct {
    const uint32_t *next[MOST_LANES]; /* its block, or NULL if it has returned or takes no part */
    uint32_t from[MOST_LANES];        /* the label of the block before */
    uint32_t active[MOST_LANES];
    uint32_t result; /* the id of the call */
} call_frame;

static void run_function(machine *m, uint32_t function, uint32_t result);

static void copy_value(const machine *m, uint32_t to, uint32_t to_lane, uint32_t from, uint32_t lane)
{
    memcpy(cells_of(m, to, to_lane), cells_of(m, from, lane), type_of(m, to)->cells * sizeof(uint64_t));
}

static void call(machine *m, const uint32_t *at)
{
    const uint32_t *parameter = m->ids[at[3]].at;
    for (uint32_t i = 4; i < spirv_length(at); i++) {
        do
            parameter += spirv_length(parameter);
        while (spirv_op(parameter) != SpvOpFunctionParameter);
        EACH_LANE(lane, m)
            copy_value(m, parameter[2], lane, at[i], lane);
    }
    run_function(m, at[3], at[2]);
}

/* A block's phis all read before any of them writes. Returns the first instruction after them. */
static const uint32_t *take_phis(const machine *m, const call_frame *frame, const uint32_t *first)
{
    const uint32_t *end = first;
    for (; spirv_op(end) == SpvOpPhi || spirv_op(end) == SpvOpLine || spirv_op(end) == SpvOpNoLine;
         end += spirv_length(end))
        for (uint32_t i = 3; spirv_op(end) == SpvOpPhi && i < spirv_length(end); i += 2)
            EACH_LANE(lane, m)
                if (frame->from[lane] == end[i + 1])
                    copy_value(m, end[2], m->lanes + lane, end[i], lane);
    for (const uint32_t *at = first; at < end; at += spirv_length(at))
        if (spirv_op(at) == SpvOpPhi)
            EACH_LANE(lane, m)
                copy_value(m, at[2], lane, at[2], m->lanes + lane);
    return end;
}

/* The label at which a lane goes on, or 0 if it returns. */
static uint32_t branch(const machine *m, const call_frame *frame, const uint32_t *at, uint32_t lane)
{
    switch (spirv_op(at)) {
    case SpvOpBranch:
        return at[1];
    case SpvOpBranchConditional:
        return *cells_of(m, at[1], lane) ? at[2] : at[3];
    case SpvOpSwitch: {
        unsigned bits = type_of(m, at[1])->bits, words = bits > 32 ? 2 : 1;
        for (uint32_t i = 3; i < spirv_length(at); i += words + 1)
            if (keep_bits(at[i] | (uint64_t)at[i + 1] << 32, bits) == *cells_of(m, at[1], lane))
                return at[i + words];
        return at[2];
    }
    case SpvOpReturnValue:
        copy_value(m, frame->result, lane, at[1], lane);
        return 0;
    default:
        return 0;
    }
}

static void execute(machine *m, const uint32_t *at)
{
    switch (spirv_op(at)) {
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpNop:
    case SpvOpUndef:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge:
        return;
    case SpvOpFunctionCall:
        call(m, at);
        return;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: /* which orders lanes that run in step */
        order_subgroups(m);
        if (spirv_op(at) == SpvOpControlBarrier && *cells_of(m, at[1], 0) != SpvScopeSubgroup)
            m->barrier_time = m->clock;
        return;
    case SpvOpExtInst:
        if (g_str_has_prefix((const char *)(m->ids[at[3]].at + 2), "NonSemantic."))
            return;
        if (!g_str_equal((const char *)(m->ids[at[3]].at + 2), "GLSL.std.450"))
            break;
        G_GNUC_FALLTHROUGH;
    default:
        if (execute_memory(m, at) || execute_matrix(m, at) || execute_value(m, at) || execute_subgroup(m, at) ||
            execute_arithmetic(m, at))
            return;
    }
    machine_refuse(m, at);
}

static void run_block(machine *m, call_frame *frame, const uint32_t *label)
{
    const uint32_t *at = take_phis(m, frame, label + spirv_length(label));
    uint64_t steps = 1;
    for (; (spirv_op(at) < SpvOpBranch || spirv_op(at) > SpvOpUnreachable) && !m->stop; at += spirv_length(at)) {
        execute(m, at);
        steps++;
    }
    EACH_LANE(lane, m) {
        const spirv_id *target = &m->ids[branch(m, frame, at, lane)];
        if (target->at && target->at < label && !target->starts_loop && !m->stop)
            error_set(&m->stop, ERROR_UNSUPPORTED,
                      "the module's blocks are in an order that the interpreter cannot follow");
        frame->next[lane] = target->at;
        frame->from[lane] = label[1];
    }
    /* Finding the next block's lanes takes time too. */
    uint64_t before = m->inquiry->steps_left, after = before - MIN(before, steps * (m->n_active + 2) + m->lanes / 8);
    m->inquiry->steps_left = after;
    bool is_late = before / STEPS_PER_LOOK != after / STEPS_PER_LOOK && g_get_monotonic_time() > m->inquiry->deadline;
    if ((!after || is_late) && !m->stop)
        error_set(&m->stop, ERROR_UNSUPPORTED, INTERPRETER_TOO_LONG);
}

static void run_function(machine *m, uint32_t function, uint32_t result)
{
    g_autofree call_frame *frame = g_new(call_frame, 1);
    frame->result = result;
    uint32_t *callers = m->active, n_callers = m->n_active;
    const uint32_t *block = m->ids[function].at;
    while (spirv_op(block) != SpvOpLabel)
        block += spirv_length(block);
    EACH_LANE(lane, m)
        frame->next[lane] = block;
    m->active = frame->active;
    while (!m->stop) {
        block = NULL;
        for (uint32_t i = 0; i < n_callers; i++) {
            const uint32_t *next = frame->next[callers[i]];
            if (next && (!block || next < block)) {
                block = next;
                m->n_active = 0;
            }
            if (next && next == block)
                m->active[m->n_active++] = callers[i];
        }
        if (!block)
            break;
        run_block(m, frame, block);
    }
    m->active = callers;
    m->n_active = n_callers;
}

static void set_built_in(machine *m, const spirv_id *id, const uint32_t group[3], uint32_t lane)
{
    const uint32_t *size = m->local;
    uint32_t local[3] = {lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]}, value[3];
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t values[] = {
            [SpvBuiltInNumWorkgroups] = m->dispatch->command->groups[axis],
            [SpvBuiltInWorkgroupSize] = size[axis],
            [SpvBuiltInWorkgroupId] = group[axis],
            [SpvBuiltInLocalInvocationId] = local[axis],
            [SpvBuiltInGlobalInvocationId] = group[axis] * size[axis] + local[axis],
            [SpvBuiltInLocalInvocationIndex] = lane,
            [SpvBuiltInSubgroupSize] = m->subgroup_size,
            [SpvBuiltInNumSubgroups] = (m->lanes + m->subgroup_size - 1) / m->subgroup_size,
            [SpvBuiltInSubgroupId] = lane / m->subgroup_size,
            [SpvBuiltInSubgroupLocalInvocationId] = lane % m->subgroup_size,
        };
        if (id->built_in > G_N_ELEMENTS(values)) {
            machine_refuse(m, id->at);
            return;
        }
        value[axis] = values[id->built_in - 1];
    }
    memcpy(id->memory.bytes + lane * id->memory.lane_bytes, value, MIN(id->memory.size, sizeof value));
}

void machine_run_workgroup(machine *m, const uint32_t group[3])
{
    uint32_t all[MOST_LANES];
    for (uint32_t lane = 0; lane < m->lanes; lane++)
        all[lane] = lane;
    m->active = all;
    m->n_active = m->lanes;
    m->clock++;
    m->atomic_time = 0;
    m->overlap.group = (overlap_progress){0};
    for (guint i = 0; i < m->globals->len; i++) {
        const spirv_id *id = m->globals->pdata[i];
        for (uint32_t lane = 0; id->built_in && lane < m->lanes; lane++)
            set_built_in(m, id, group, lane);
        execute_memory(m, id->at);
    }
    run_function(m, m->module->entry, 0);
    m->active = NULL;
    m->first_invocation += m->lanes;
}
