#include "kernel/launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/crash.h"
#include "base/memory.h"
#include "kernel/fit.h"
#include "kernel/gather.h"
#include "kernel/habits.h"
#include "kernel/loop_watch.h"
#include "kernel/members.h"
#include "kernel/overlap.h"
#include "kernel/program.h"
#include "kernel/slice.h"
#include "kernel/view.h"

enum { DUMMY_BYTES = 4096 };

/* Compared as bytes, so it is cleared before it is filled. It is hashed as the string with which it starts, since a
 * kernel has few variants. */
typedef struct {
    char hash[sizeof((kernel){0}.hash)];
    uint8_t pass;
    bool watched;
    pass_settings settings;
} variant_key;

typedef struct {
    variant_key key;
    program program;
    uint32_t habits;
    GError *failure; /* kept, so that a source that does not compile is not compiled again for each case */
} variant;

struct launcher {
    dev_device *device;
    GHashTable *variants;
    dev_buffer *dummies[64][2]; /* by the power of two of their size, then for reading or for writing */
    dev_buffer *idle_counters;  /* for `overlap`: the awaited one stays 0, so nothing waits */
    bool owns_device, has_probed;
    uint32_t habits;
};

static gboolean key_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(variant_key)) == 0;
}

static void variant_free(void *data)
{
    variant *v = data;
    dev_pipeline_free(v->program.pipeline);
    g_clear_pointer(&v->program.members, g_array_unref);
    g_clear_error(&v->failure);
    g_free(v);
}

launcher *launcher_new(dev_device *device)
{
    launcher *l = g_new(launcher, 1);
    *l = (launcher){.device = device, .variants = g_hash_table_new_full(g_str_hash, key_equal, variant_free, NULL)};
    return l;
}

launcher *launcher_open(const dev_info *info, GError **error)
{
    dev_device *device = dev_open(info, error);
    if (!device)
        return NULL;
    launcher *l = launcher_new(device);
    l->owns_device = true;
    return l;
}

void launcher_free(launcher *l)
{
    if (!l)
        return;
    g_hash_table_unref(l->variants);
    for (size_t power = 0; power < G_N_ELEMENTS(l->dummies); power++) {
        dev_buffer_free(l->dummies[power][0]);
        dev_buffer_free(l->dummies[power][1]);
    }
    dev_buffer_free(l->idle_counters);
    if (l->owns_device)
        dev_close(l->device);
    g_free(l);
}

void launcher_assume_habits(launcher *l, uint32_t habits)
{
    l->habits = habits;
    l->has_probed = true;
}

dev_device *launcher_device(const launcher *l)
{
    return l->device;
}

static gboolean is_of_kernel(void *key, void *value G_GNUC_UNUSED, void *k)
{
    return g_str_equal(((variant_key *)key)->hash, ((kernel *)k)->hash);
}

void launcher_forget(launcher *l, const kernel *k)
{
    g_hash_table_foreach_remove(l->variants, is_of_kernel, (void *)k);
}

uint32_t launcher_habits(launcher *l, const kernel *k)
{
    uint32_t hoped_for = habits_hoped_for(k, dev_describe(l->device));
    if (hoped_for && !l->has_probed) {
        uint32_t habits = 0;
        habits_probe(l->device, &habits, NULL);
        launcher_assume_habits(l, habits);
    }
    return hoped_for & l->habits;
}

static const program *find_program(launcher *l, const launch *what, const pass *p, const pass_settings *settings,
                                   GError **error)
{
    const kernel *k = what->kernel;
    variant_key key;
    memset(&key, 0, sizeof key);
    memcpy(key.hash, k->hash, sizeof key.hash);
    key.pass = (uint8_t)(p - k->manifest->passes);
    key.watched = what->watch.buffer;
    memcpy(&key.settings, settings, offsetof(pass_settings, local) + sizeof settings->local);

    variant *v = g_hash_table_lookup(l->variants, &key);
    if (!v) {
        v = g_new0(variant, 1);
        memcpy(&v->key, &key, sizeof key);
        v->habits = launcher_habits(l, k);
        const program_request request = {
            .kernel = k, .pass = p, .settings = settings, .device = dev_describe(l->device), .habits = v->habits};
        crash_phase earlier = crash_phase_set(PHASE_COMPILING);
        if (kernel_runs_on(k, request.device, &v->failure))
            program_build(&v->program, l->device, &request, key.watched, &v->failure);
        if (!v->failure || error_is(v->failure, ERROR_UNSUPPORTED))
            crash_phase_set(earlier);
        g_hash_table_add(l->variants, v);
    }
    if (!v->failure)
        return &v->program;
    g_propagate_error(error, g_error_copy(v->failure));
    return NULL;
}

const dev_pipeline *launcher_compile(launcher *l, const kernel *k, unsigned number, const op_shape *shape,
                                     GError **error)
{
    const expression_scope scope = {.kernel = k, .device = dev_describe(l->device), .shape = shape};
    const pass *p = &k->manifest->passes[number];
    pass_values values;
    if (!fit_pass(p, &scope, &values, error))
        return NULL;
    const program *built = find_program(l, &(launch){.kernel = k, .shape = shape}, p, &values.settings, error);
    return built ? built->pipeline : NULL;
}

static gboolean has_pipeline(void *key, void *value G_GNUC_UNUSED, void *pipeline)
{
    return ((variant *)key)->program.pipeline == pipeline;
}

program_request launcher_request(const launcher *l, const kernel *k, const dev_pipeline *pipeline)
{
    const variant *v = g_hash_table_find(l->variants, has_pipeline, (void *)pipeline);
    return (program_request){.kernel = k,
                             .pass = &k->manifest->passes[v->key.pass],
                             .settings = &v->key.settings,
                             .device = dev_describe(l->device),
                             .habits = v->habits};
}

/* Copies or clears an operand's rows, which lie alike in both spans, and leaves the padding between them alone. */
static void add_for_rows(GArray *commands, dev_action action, op_extent e, dev_span first, dev_span second)
{
    bool dense = e.stride_bytes == e.row_bytes || e.stride_bytes % 4;
    uint64_t runs = dense ? MIN(e.rows, 1) : e.rows;
    uint64_t bytes = dense ? op_extent_end(&e) - e.offset_bytes : e.row_bytes;
    for (uint64_t run = 0; e.cols && run < runs; run++) {
        uint64_t at = e.offset_bytes + run * e.stride_bytes, start = at / 4 * 4, size = round_up(at + bytes, 4) - start;
        dev_command command = {.action = action, .independent = run > 0 && size <= e.stride_bytes};
        command.spans[0] = (dev_span){first.buffer, first.offset + start, size};
        if (action == DEV_COPY)
            command.spans[1] = (dev_span){second.buffer, second.offset + start, size};
        g_array_append_val(commands, command);
    }
}

static bool prepare_outputs(const launch *what, GArray *commands, GError **error)
{
    const op_contract *contract = &what->kernel->contract;
    const dev_span *spans = what->operands;
    for (int output = 0; output < OP_MAX_OPERANDS; output++) {
        int input = contract->in_place[output] - 1;
        bool apart =
            input >= 0 && (spans[input].buffer != spans[output].buffer || spans[input].offset != spans[output].offset);
        if (apart && !op_contract_is_exactly_in_place(contract, output))
            return fail(error, ERROR_UNSUPPORTED, "it needs %s and %s in one buffer, and here they lie apart",
                        contract->op->operands[input].name, contract->op->operands[output].name);
        if (apart)
            add_for_rows(commands, DEV_COPY, op_shape_extent(what->shape, input), spans[input], spans[output]);
        if (contract->zeroed >> output & 1)
            add_for_rows(commands, DEV_CLEAR, op_shape_extent(what->shape, output), spans[output], (dev_span){0});
    }
    return true;
}

/* There is one buffer for each power of two, since earlier commands may hold a smaller one. */
static bool bind_zeros(launcher *l, uint64_t bytes, bool writable, dev_span *span, GError **error)
{
    unsigned power = g_bit_storage(bytes - 1);
    dev_buffer **kept = &l->dummies[power][writable];
    if (!*kept) {
        g_autoptr(dev_buffer) made = dev_buffer_new(l->device, 1ULL << power, DEV_MEMORY_LOCAL, error);
        g_autofree void *zeros = made ? memory_new(1ULL << power, 1, "a buffer of zeros", error) : NULL;
        if (!zeros || !dev_write((dev_span){.buffer = made, .bytes = 1ULL << power}, zeros, error))
            return false;
        *kept = g_steal_pointer(&made);
    }
    *span = (dev_span){.buffer = *kept, .bytes = bytes};
    return true;
}

/* Zeros that a shader could have written over are cleared before it runs. A plain dummy is not worth the time. */
static bool bind_dummy(launcher *l, const manifest_item *size, const expression_scope *scope, dev_slot kind,
                       dev_span *span, GArray *commands, GError **error)
{
    int64_t bytes = DUMMY_BYTES;
    if (kind == DEV_SLOT_PARAMS_UNIFORM)
        return true;
    if (size && !fit_size(size, scope, &bytes, error))
        return false;
    if (!bind_zeros(l, round_up(MAX(bytes, 1), BINDING_GRAIN), kind == DEV_SLOT_WRITE, span, error))
        return false;
    const dev_command clear = {.action = DEV_CLEAR, .spans = {*span}};
    if (size && kind == DEV_SLOT_WRITE)
        g_array_append_val(commands, clear);
    return true;
}

static bool bind_idle_counters(launcher *l, dev_span *span, GError **error)
{
    static const uint8_t zeros[OVERLAP_BYTES];
    if (!l->idle_counters)
        l->idle_counters = dev_buffer_new_from(l->device, zeros, sizeof zeros, error);
    *span = (dev_span){.buffer = l->idle_counters, .bytes = sizeof zeros};
    return l->idle_counters != NULL;
}

int launcher_overlap_slot(const launcher *l, const dev_command *command)
{
    for (int slot = 0; l->idle_counters && slot < DEV_MAX_BINDINGS; slot++)
        if (command->spans[slot].buffer == l->idle_counters)
            return slot;
    return -1;
}

/* A caller that gives each scratch buffer apart knows of none to gather in. It runs one launch at a time. */
static bool find_gathering(launcher *l, const launch *what, const scratch_layout *scratch, dev_span *span,
                           GError **error)
{
    if (what->scratch_apart)
        return bind_zeros(l, scratch->gathering_bytes, true, span, error);
    *span = (dev_span){.buffer = what->scratch.buffer,
                       .offset = what->scratch.offset + scratch->gathering_offset,
                       .bytes = scratch->gathering_bytes};
    return true;
}

static bool add_slice(launcher *l, const launch *what, const slicing *slices, uint64_t slice, GArray *commands,
                      GError **error)
{
    const kernel *k = what->kernel;
    const expression_scope scope = {
        .kernel = k, .device = dev_describe(l->device), .shape = slicing_shape(slices, slice)};
    scratch_layout scratch;
    if (!fit_scratch(&scope, &scratch, error))
        return false;
    if (!what->scratch_apart && scratch.total > what->scratch.bytes)
        return fail(error, ERROR_INPUT, "%s needs %" PRIu64 " bytes of scratch and was given %" PRIu64, k->name,
                    scratch.total, what->scratch.bytes);
    for (const pass *p = k->manifest->passes; p < k->manifest->passes + k->manifest->n_passes; p++) {
        if (what->stage == (p->prepares ? LAUNCH_PREPARED : LAUNCH_PREPARING))
            continue;
        pass_values values;
        if (!fit_pass(p, &scope, &values, error))
            return false;
        if (!values.runs)
            continue;
        const program *built = find_program(l, what, p, &values.settings, error);
        if (!built)
            return false;
        dev_command *command = &values.command;
        command->pipeline = built->pipeline;
        if (built->members && !members_store(p, built->members, &scope, command->params, error))
            return false;
        for (size_t slot = 0; slot < p->slots.count; slot++) {
            bool is_used = built->slots[slot] != DEV_SLOT_UNUSED || values.settings.gathered >> slot & 1;
            binding b = is_used ? p->bindings[slot] : (binding){.kind = BIND_NOTHING};
            if (b.is_overlap && !bind_idle_counters(l, &command->spans[slot], error))
                return false;
            if (b.kind == BIND_DUMMY && !b.is_overlap &&
                !bind_dummy(l, b.zeros, &scope, built->slots[slot], &command->spans[slot], commands, error))
                return false;
            if (b.kind == BIND_OPERAND)
                command->spans[slot] = slicing_span(slices, slice, b.index, what->operands[b.index]);
            else if (b.kind == BIND_SCRATCH && what->scratch_apart)
                command->spans[slot] = what->scratch_apart[b.index];
            else if (b.kind == BIND_SCRATCH)
                command->spans[slot] = (dev_span){what->scratch.buffer, what->scratch.offset + scratch.offset[b.index],
                                                  scratch.bytes[b.index]};
        }
        if (values.settings.gathered) {
            dev_span gathering;
            if (!find_gathering(l, what, &scratch, &gathering, error))
                return false;
            gather_add_copies(p, &scope, &values.settings, gathering, command, commands);
        }
        if (built->watch_slot >= 0)
            command->spans[built->watch_slot] = what->watch;
        g_array_append_vals(commands, command, 1);
    }
    return true;
}

bool launcher_plan(launcher *l, const launch *what, GArray *commands, GError **error)
{
    const expression_scope scope = {.kernel = what->kernel, .device = dev_describe(l->device), .shape = what->shape};
    uint64_t spans[OP_MAX_OPERANDS];
    for (int i = 0; i < OP_MAX_OPERANDS; i++)
        spans[i] = what->operands[i].bytes;
    if (what->kernel->manifest->prepared && what->stage == LAUNCH_PLAIN)
        return fail(error, ERROR_UNSUPPORTED, "%s prepares its weights, which cannot be done here", what->kernel->name);
    slicing slices;
    if (!fit_shape(&scope, error) || !slicing_choose(&scope, spans, &slices, error))
        return false;
    guint before = commands->len;
    bool planned = what->stage == LAUNCH_PREPARING || prepare_outputs(what, commands, error);
    for (uint64_t slice = 0; planned && slice < slices.count; slice++)
        planned = add_slice(l, what, &slices, slice, commands, error);
    if (!planned)
        g_array_set_size(commands, before);
    return planned;
}

static bool most_scratch(const kernel *k, const dev_info *device, const op_shape *shape, scratch_layout *most,
                         GError **error)
{
    *most = (scratch_layout){0};
    if (!k->manifest->scratch.count && !gather_is_needed(k, device))
        return true;
    /* Whether a launch is sliced depends on its spans too, so this allows for the shortest and for long ones. */
    const expression_scope scope = {.kernel = k, .device = device, .shape = shape};
    if (!fit_slices(scope, 0, false, most, error))
        return false;
    fit_slices(scope, slicing_headroom(device), false, most, NULL);
    return true;
}

bool launch_scratch_bytes(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t *bytes,
                          GError **error)
{
    scratch_layout most;
    bool fits = most_scratch(k, device, shape, &most, error);
    *bytes = most.total;
    return fits;
}

bool launch_scratch_sizes(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t *bytes,
                          GError **error)
{
    scratch_layout most;
    bool fits = most_scratch(k, device, shape, &most, error);
    memcpy(bytes, most.bytes, k->manifest->scratch.count * sizeof *bytes);
    return fits;
}

bool launch_fill_views(const kernel *k, const dev_info *device, const op_shape *shape, uint8_t *const *operands,
                       uint8_t *scratch, GError **error)
{
    const expression_scope scope = {.kernel = k, .device = device, .shape = shape};
    scratch_layout layout = {0};
    if (!k->manifest->prepared)
        return true;
    if (!fit_scratch(&scope, &layout, error))
        return false;
    uint8_t *buffers[MAX_SCRATCH];
    for (size_t i = 0; i < MAX_SCRATCH; i++)
        buffers[i] = scratch + layout.offset[i];
    return views_fill(&scope, operands, buffers, error);
}

bool launcher_hits_loop_limit(launcher *l, const launch *what, bool *hit, GError **error)
{
    *hit = false;
    if (!dev_describe(l->device)->limits.loop_iterations)
        return true;
    uint32_t words[G_N_ELEMENTS(LOOP_WATCH_WORDS)];
    memcpy(words, LOOP_WATCH_WORDS, sizeof words);
    g_autoptr(dev_buffer) buffer = dev_buffer_new(l->device, sizeof words, DEV_MEMORY_LOCAL, error);
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    launch watched = *what;
    watched.watch = (dev_span){.buffer = buffer, .bytes = sizeof words};
    if (!buffer || !dev_write(watched.watch, words, error))
        return false;
    if (!launcher_plan(l, &watched, commands, error))
        return false;
    g_autoptr(dev_list) list = dev_list_new(l->device, (dev_command *)commands->data, commands->len, false, error);
    uint32_t after[G_N_ELEMENTS(words)];
    if (!list || !dev_list_run(list, NULL, error))
        return false;
    if (!dev_read(watched.watch, after, error))
        return false;
    /* Anything else in the buffer is the work of a stray write. */
    words[0] = LOOP_WATCH_HIT;
    *hit = memcmp(after, words, sizeof words) == 0;
    return true;
}
