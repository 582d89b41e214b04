/* Loads, stores and atomics, and the record of them. */
#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

#include "sanitize/machine.h"

enum { MOST_RACING_READS = 1 << 17 };

void order_subgroups(machine *m)
{
    m->clock++;
    EACH_LANE(lane, m)
        m->subgroup_times[lane / m->subgroup_size] = m->clock;
}

/* Any atomic may be how a workgroup learns that earlier accesses are over, so it is taken to order them all. */
static bool is_ordered(const machine *m, access_record earlier, const lane_access *a)
{
    if (!earlier.time || earlier.who == a->record.who || earlier.time < m->atomic_time)
        return true;
    uint32_t who = earlier.who & ~WHOLE_SUBGROUP;
    if (who < m->first_invocation)
        return false;
    uint32_t own = a->lane / m->subgroup_size;
    return earlier.time < m->barrier_time ||
           ((who - m->first_invocation) / m->subgroup_size == own && earlier.time < m->subgroup_times[own]);
}

static char *describe_race(const machine *m, const char *name, uint32_t write, const char *verb, uint32_t other)
{
    g_autofree char *first = machine_place(m, write), *second = machine_place(m, other);
    return g_strdup_printf("a race on %s: it is written at %s, and another invocation %s it at %s", name, first, verb,
                           second);
}

static bool is_new_suspect(const machine *m, uint32_t site)
{
    const GArray *suspects = m->inquiry->suspects;
    for (guint i = 0; i < suspects->len; i++) {
        const suspect_read *s = &g_array_index(suspects, suspect_read, i);
        if (s->site == site && s->dispatch == m->dispatch->number)
            return false;
    }
    return !m->inquiry->is_rerun;
}

static void add_suspect(const machine *m, uint32_t site, char *finding)
{
    suspect_read suspect = {.dispatch = m->dispatch->number, .site = site, .finding = finding};
    g_array_append_val(m->inquiry->suspects, suspect);
}

/* The time tells a read that races from the same line's reads in other rounds of a loop, which may not. */
static uint64_t key_of(const machine *m, access_record read, uint64_t offset)
{
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t key = ((m->dispatch->number * odd + read.site) * odd + read.who) * odd + offset;
    return (key * odd + read.time) * odd;
}

static void note_racing_read(const machine *m, const lane_access *a, uint64_t offset, access_record read,
                             uint32_t write)
{
    GHashTable *reads = m->inquiry->racing_reads;
    uint64_t key = key_of(m, read, offset);
    if (g_hash_table_size(reads) < MOST_RACING_READS)
        g_hash_table_add(reads, g_memdup2(&key, sizeof key));
    if (is_new_suspect(m, read.site))
        add_suspect(m, read.site, describe_race(m, a->memory->name, write, "reads", read.site));
}

static void record_read(const machine *m, const lane_access *a, uint64_t offset)
{
    access_history *h = &a->memory->histories[offset / m->granule];
    if (!h->many_writers && !is_ordered(m, h->write, a))
        note_racing_read(m, a, offset, a->record, h->write.site);
    if (a->is_atomic)
        return;
    if (!h->first_read.time || (h->first_read.who != a->record.who && is_ordered(m, h->first_read, a)))
        h->first_read = a->record;
    /* The two are of different invocations, so that a write by either still meets the other. */
    *(h->first_read.who == a->record.who ? &h->first_read : &h->last_read) = a->record;
}

static void record_write(machine *m, const lane_access *a, uint64_t offset, bool changes)
{
    access_history *h = &a->memory->histories[offset / m->granule];
    bool follows_write = is_ordered(m, h->write, a);
    if (!changes) {
        h->many_writers |= !follows_write;
        return;
    }
    if (!follows_write && !m->stop) {
        g_autofree char *race = describe_race(m, a->memory->name, h->write.site, "writes", a->record.site);
        error_set(&m->stop, ERROR_WRONG, "%s", race);
    }
    if (!is_ordered(m, h->first_read, a))
        note_racing_read(m, a, offset, h->first_read, a->record.site);
    if (!is_ordered(m, h->last_read, a))
        note_racing_read(m, a, offset, h->last_read, a->record.site);
    h->write = a->record;
    h->many_writers = false;
}

static bool gets_poison(const machine *m, const lane_access *a, uint64_t offset, uint32_t bytes, bool is_undefined)
{
    const suspect_read *only = m->inquiry->only;
    if (only && (only->site != a->record.site || only->dispatch != m->dispatch->number))
        return false;
    if (is_undefined || !a->memory->histories || !g_hash_table_size(m->inquiry->racing_reads))
        return is_undefined;
    for (uint32_t part = 0; part < bytes; part += m->granule) {
        uint64_t key = key_of(m, a->record, offset + part);
        if (g_hash_table_contains(m->inquiry->racing_reads, &key))
            return true;
    }
    return false;
}

static void note_overread(const machine *m, const lane_access *a)
{
    if (*m->dispatch->overread || m->inquiry->is_rerun)
        return;
    g_autofree char *line = machine_place(m, a->record.site);
    *m->dispatch->overread = g_strdup_printf("a read past the end of %s, at %s", a->memory->name, line);
}

/* Most scalars have four bytes, and a copy of a constant size needs no call. */
static inline uint64_t read_cell(const uint8_t *from, uint32_t bytes)
{
    if (bytes == sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, from, sizeof word);
        return word;
    }
    uint64_t cell = 0;
    memcpy(&cell, from, bytes);
    return cell;
}

static inline void write_cell(uint8_t *to, uint64_t cell, uint32_t bytes)
{
    if (bytes == sizeof(uint32_t))
        memcpy(to, &cell, sizeof(uint32_t));
    else
        memcpy(to, &cell, bytes);
}

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* Memory may be written as scalars of one size and read as those of another, so each byte counts. */
static inline bool has_unset_bytes(const memory_object *memory, uint64_t place, uint32_t bytes)
{
    return memory->is_set && read_cell(memory->is_set + place, bytes) != keep_bits(EACH_BYTE, 8 * bytes);
}

uint64_t load_scalar(const machine *m, const lane_access *a, const value_type *type, uint64_t offset)
{
    const memory_object *memory = a->memory;
    bool is_past = a->is_past || offset + type->bytes > memory->size;
    if (memory->slack && (is_past || offset + type->bytes > memory->size - memory->slack))
        note_overread(m, a);
    if (is_past && !memory->is_set)
        return 0;
    uint64_t place = a->lane * memory->lane_bytes + offset;
    bool is_undefined = is_past || has_unset_bytes(memory, place, type->bytes);
    if (m->inquiry->is_rerun && gets_poison(m, a, offset, type->bytes, is_undefined))
        return type->bits == 1 ? 1 : keep_bits(m->inquiry->poison * EACH_BYTE, type->bits);
    if (memory->histories && !is_past && !m->inquiry->is_rerun)
        for (uint32_t part = 0; part < type->bytes; part += m->granule)
            record_read(m, a, offset + part);
    if (is_undefined && is_new_suspect(m, a->record.site)) {
        g_autofree char *line = machine_place(m, a->record.site);
        add_suspect(m, a->record.site,
                    is_past ? g_strdup_printf("an index past %s, which is read at %s", memory->name, line)
                            : g_strdup_printf("that an output depends on a read of %s, at %s, that was never written",
                                              memory->name, line));
    }
    return is_undefined ? 0 : read_cell(memory->bytes + place, type->bytes);
}

void store_scalar(machine *m, const lane_access *a, const value_type *type, uint64_t offset, uint64_t cell)
{
    const memory_object *memory = a->memory;
    if (a->is_past || offset + type->bytes > memory->size) {
        if (m->stop || m->inquiry->is_rerun)
            return;
        g_autofree char *line = machine_place(m, a->record.site);
        error_set(&m->stop, ERROR_WRONG, "an index past %s, which is written at %s", memory->name, line);
        return;
    }
    if (m->overlap.counters && !memory->is_set && !memory->is_overlap)
        overlap_note_write(m, a->record);
    uint64_t place = a->lane * memory->lane_bytes + offset;
    if (memory->histories && !a->is_atomic && !m->inquiry->is_rerun) {
        bool changes =
            has_unset_bytes(memory, place, type->bytes) || read_cell(memory->bytes + place, type->bytes) != cell;
        for (uint32_t part = 0; part < type->bytes; part += m->granule)
            record_write(m, a, offset + part, changes);
    }
    write_cell(memory->bytes + place, cell, type->bytes);
    if (memory->is_set)
        write_cell(memory->is_set + place, EACH_BYTE, type->bytes);
}

static void transfer(machine *m, const lane_access *a, const value_type *type, uint64_t offset, uint64_t *cells,
                     bool stores)
{
    for (uint32_t i = 0; i < type->count; i++) {
        const value_type *part = type->members ? type->members[i] : type->element;
        transfer(m, a, part, offset + (type->members ? type->offsets[i] : (uint64_t)i * type->stride), cells, stores);
        cells += part->cells;
    }
    if (type->count || !type->cells)
        return;
    if (stores)
        store_scalar(m, a, type, offset, *cells);
    else
        *cells = load_scalar(m, a, type, offset);
}

static lane_access access_by_lane(const machine *m, const uint32_t *at, uint64_t pointer, uint32_t lane)
{
    return (lane_access){
        .memory = &m->ids[(pointer & ~POINTER_IS_PAST) >> 32].memory,
        .record = {.time = m->clock, .who = m->first_invocation + lane, .site = at - m->module->words},
        .lane = lane,
        .is_past = pointer & POINTER_IS_PAST,
    };
}

lane_access access_by_subgroup(const machine *m, const uint32_t *at, uint64_t pointer, uint32_t first_lane)
{
    lane_access a = access_by_lane(m, at, pointer, first_lane);
    a.record.who |= WHOLE_SUBGROUP;
    return a;
}

static void access_through(machine *m, const uint32_t *at, uint32_t pointer, uint32_t lane, uint64_t *cells,
                           bool stores)
{
    uint64_t address = *cells_of(m, pointer, lane);
    SpvOp op = spirv_op(at);
    lane_access a = access_by_lane(m, at, address, lane);
    a.is_atomic = op != SpvOpLoad && op != SpvOpStore && op != SpvOpVariable;
    transfer(m, &a, type_of(m, pointer)->element, (uint32_t)address, cells, stores);
}

/* A buffer's arrays may be declared shorter than they are, so only its binding bounds it. */
static uint64_t follow_chain(const machine *m, const uint32_t *at, uint32_t lane)
{
    uint64_t base = *cells_of(m, at[3], lane), offset = (uint32_t)base;
    bool is_buffer = !m->ids[(base & ~POINTER_IS_PAST) >> 32].memory.is_set, is_past = false;
    const value_type *type = type_of(m, at[3])->element;
    for (uint32_t i = 4; i < spirv_length(at); i++) {
        uint64_t index = MIN(*cells_of(m, at[i], lane), UINT32_MAX);
        offset += type->members ? type->offsets[index] : index * type->stride;
        is_past |= offset > UINT32_MAX || (!is_buffer && index >= type->count);
        type = type->members ? type->members[index] : type->element;
    }
    return base >> 32 << 32 | (uint32_t)offset | (is_past ? POINTER_IS_PAST : 0);
}

/* Its contents are undefined again, unless it has an initialiser. */
static void begin_variable(machine *m, const uint32_t *at)
{
    const memory_object *memory = &m->ids[at[2]].memory;
    if (!memory->is_set)
        return;
    if (memory->histories)
        memset(memory->histories, 0, memory->size / m->granule * sizeof *memory->histories);
    for (uint32_t i = 0; i < (memory->lane_bytes ? m->n_active : 1); i++) {
        memset(memory->is_set + m->active[i] * memory->lane_bytes, false, memory->size);
        if (spirv_length(at) > 4)
            access_through(m, at, at[2], m->active[i], cells_of(m, at[4], 0), true);
    }
    if (memory->histories && spirv_length(at) > 4)
        m->barrier_time = ++m->clock;
}

static bool execute_atomic(machine *m, const uint32_t *at)
{
    static const struct {
        SpvOp atomic;
        unsigned operation; /* 0: it stores its operand */
    } table[] = {
        {SpvOpAtomicLoad},
        {SpvOpAtomicExchange},
        {SpvOpAtomicCompareExchange},
        {SpvOpAtomicIAdd, SpvOpIAdd},
        {SpvOpAtomicISub, SpvOpISub},
        {SpvOpAtomicFAddEXT, SpvOpFAdd},
        {SpvOpAtomicAnd, SpvOpBitwiseAnd},
        {SpvOpAtomicOr, SpvOpBitwiseOr},
        {SpvOpAtomicXor, SpvOpBitwiseXor},
        {SpvOpAtomicSMin, EXTENDED + GLSLstd450SMin},
        {SpvOpAtomicUMin, EXTENDED + GLSLstd450UMin},
        {SpvOpAtomicSMax, EXTENDED + GLSLstd450SMax},
        {SpvOpAtomicUMax, EXTENDED + GLSLstd450UMax},
    };
    SpvOp op = spirv_op(at);
    size_t row = 0;
    while (row < G_N_ELEMENTS(table) && table[row].atomic != op)
        row++;
    if (row == G_N_ELEMENTS(table))
        return false;
    bool compares = op == SpvOpAtomicCompareExchange;
    uint64_t pointer = *cells_of(m, at[3], m->active[0]);
    bool is_overlap = access_by_lane(m, at, pointer, m->active[0]).memory->is_overlap;
    if (is_overlap)
        overlap_note_atomic(m, op, (uint32_t)pointer);
    EACH_LANE(lane, m) {
        uint64_t *old = cells_of(m, at[2], lane);
        access_through(m, at, at[3], lane, old, false);
        if (op == SpvOpAtomicLoad || (compares && *old != *cells_of(m, at[8], lane)))
            continue;
        uint64_t value = *cells_of(m, at[compares ? 7 : 6], lane);
        if (table[row].operation)
            value = combine(table[row].operation, type_of(m, at[2]), *old, value);
        access_through(m, at, at[3], lane, &value, true);
    }
    if (!is_overlap)
        m->atomic_time = ++m->clock;
    return true;
}

bool execute_memory(machine *m, const uint32_t *at)
{
    switch (spirv_op(at)) {
    case SpvOpVariable:
        begin_variable(m, at);
        return true;
    case SpvOpLoad:
        EACH_LANE(lane, m)
            access_through(m, at, at[3], lane, cells_of(m, at[2], lane), false);
        return true;
    case SpvOpStore:
    case SpvOpAtomicStore:
        EACH_LANE(lane, m)
            access_through(m, at, at[1], lane, cells_of(m, at[spirv_op(at) == SpvOpStore ? 2 : 4], lane), true);
        return true;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        EACH_LANE(lane, m)
            *cells_of(m, at[2], lane) = follow_chain(m, at, lane);
        return true;
    default:
        return execute_atomic(m, at);
    }
}
