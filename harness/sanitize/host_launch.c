#include "sanitize/host_launch.h"

#include <string.h>

#include "base/memory.h"
#include "device/backend.h"
#include "kernel/program.h"
#include "op/generate.h"
#include "op/shape.h"

/* Zeros after each operand. What strays there is for the guard zones of a trial to find. */
enum { SLACK_BYTES = 1024, SCRATCH = OP_MAX_OPERANDS };

/* A write that changes nothing is no race, so an output must not start as the zeros that a stray write often brings. */
enum { UNWRITTEN_BYTE = 0x5A };

struct host_launch {
    launcher *launcher;
    const kernel *kernel;
    op_data *data;
    dev_buffer buffers[SCRATCH + 1]; /* by operand. They belong to no device: `native` is their memory */
    dev_span operands[OP_MAX_OPERANDS];
    GArray *commands;
    char *overread;
};

static dev_span allocate(dev_buffer *buffer, uint64_t bytes)
{
    buffer->bytes = round_up(bytes, 16);
    buffer->native = g_malloc0(buffer->bytes);
    return (dev_span){.buffer = buffer, .bytes = buffer->bytes};
}

host_launch *host_launch_new(launcher *l, const kernel *k, const op_case *c, GError **error)
{
    g_autoptr(host_launch) run = g_new(host_launch, 1);
    *run = (host_launch){.launcher = l, .kernel = k, .commands = g_array_new(false, true, sizeof(dev_command))};
    run->data = op_data_generate(c, error);
    uint64_t scratch = 0;
    if (!run->data || !launch_scratch_bytes(k, dev_describe(launcher_device(l)), &c->shape, &scratch, error))
        return NULL;
    launch what = {
        .kernel = k, .stage = LAUNCH_ALL, .shape = &c->shape, .scratch = allocate(&run->buffers[SCRATCH], scratch)};
    const uint8_t *in_place = k->contract.in_place;
    int count = (int)op_count_operands(c->shape.op);
    for (int o = 0; o < count; o++)
        if (!in_place[o])
            what.operands[o] =
                allocate(&run->buffers[o], op_contract_buffer_end(&k->contract, run->data->extent, o) + SLACK_BYTES);
    for (int o = 0; o < count; o++)
        if (in_place[o])
            what.operands[o] = what.operands[in_place[o] - 1];
    memcpy(run->operands, what.operands, sizeof run->operands);
    return launcher_plan(l, &what, run->commands, error) ? g_steal_pointer(&run) : NULL;
}

void host_launch_free(host_launch *run)
{
    for (int i = 0; i <= SCRATCH; i++)
        g_free(run->buffers[i].native);
    g_array_unref(run->commands);
    g_clear_pointer(&run->data, op_data_free);
    g_free(run->overread);
    g_free(run);
}

static uint8_t *bytes_of(dev_span span)
{
    return (uint8_t *)span.buffer->native + span.offset;
}

static bool set_inputs(host_launch *run, GError **error)
{
    uint8_t *starts[SCRATCH + 1] = {0};
    for (int i = 0; i <= SCRATCH; i++) {
        const dev_buffer *buffer = &run->buffers[i];
        if (!buffer->native)
            continue;
        starts[i] = memset(buffer->native, 0, buffer->bytes);
        if (i < SCRATCH && run->data->bytes[i])
            op_rows_scatter(run->kernel->contract.layout[i], &run->data->extent[i], run->data->bytes[i],
                            buffer->native);
        else if (i < SCRATCH)
            memset(buffer->native, UNWRITTEN_BYTE, buffer->bytes - SLACK_BYTES);
    }
    const dev_info *device = dev_describe(launcher_device(run->launcher));
    return launch_fill_views(run->kernel, device, &run->data->shape, starts, starts[SCRATCH], error);
}

/* A slice that stops short of its operand's end has none. */
static uint64_t slack_of(const host_launch *run, dev_span span)
{
    for (int o = 0; o < SCRATCH; o++)
        if (span.buffer == &run->buffers[o]) {
            uint64_t end = span.buffer->bytes - SLACK_BYTES;
            return MAX(span.offset + span.bytes, end) - MAX(span.offset, end);
        }
    return 0;
}

static bool dispatch(host_launch *run, size_t number, host_dispatcher *dispatcher, void *context, GError **error)
{
    dev_command command = g_array_index(run->commands, dev_command, number);
    host_dispatch d = {
        .number = number,
        .request = launcher_request(run->launcher, run->kernel, command.pipeline),
        .program = command.pipeline->program,
        .command = &command,
        .overread = &run->overread,
    };
    g_autoptr(GBytes) code = program_code_with_lines(&d.request, error);
    if (!code)
        return false;
    d.program.data = g_bytes_get_data(code, &d.program.size);
    const pass *p = d.request.pass;
    g_auto(dev_owner) memory = {0}; /* of params and dummies */
    for (size_t slot = 0; slot < p->slots.count; slot++) {
        dev_span span = command.spans[slot];
        if (dev_holds_params(d.program.slots[slot]) && p->bindings[slot].kind != BIND_NOTHING) {
            uint8_t *own = DEV_NEW(&memory, uint8_t, DEV_PARAMS_BYTES);
            dev_fill_params_block(&command, slot, own);
            d.bindings[slot] = (host_binding){.bytes = own, .size = DEV_PARAMS_BYTES};
        } else if (span.buffer) {
            d.bindings[slot] = (host_binding){
                .bytes = p->bindings[slot].kind == BIND_DUMMY ? DEV_NEW(&memory, uint8_t, span.bytes) : bytes_of(span),
                .size = span.bytes,
                .slack = p->bindings[slot].kind == BIND_DUMMY ? 0 : slack_of(run, span),
                .is_written = d.program.slots[slot] == DEV_SLOT_WRITE,
                .is_overlap = p->bindings[slot].is_overlap};
        }
        d.bindings[slot].name = p->slots.at[slot].text;
    }
    return dispatcher(context, &d, error);
}

bool host_launch_run(host_launch *run, host_dispatcher *dispatcher, void *context, GError **error)
{
    if (!set_inputs(run, error))
        return false;
    for (size_t i = 0; i < run->commands->len; i++) {
        const dev_command *command = &g_array_index(run->commands, dev_command, i);
        const dev_span *spans = command->spans;
        /* A dummy is the device's own buffer, and each dispatch here gets new zeros in its place. */
        if (dev_is_empty(command) || (command->action == DEV_CLEAR && spans[0].buffer->device))
            continue;
        if (command->action == DEV_COPY)
            memcpy(bytes_of(spans[1]), bytes_of(spans[0]), spans[0].bytes);
        else if (command->action == DEV_CLEAR)
            memset(bytes_of(spans[0]), 0, spans[0].bytes);
        else if (!dispatch(run, i, dispatcher, context, error))
            return false;
    }
    return true;
}

GBytes *host_launch_outputs(const host_launch *run)
{
    GByteArray *all = g_byte_array_new();
    const op_def *op = run->data->shape.op;
    for (size_t o = 0; o < op_count_operands(op); o++) {
        const op_extent *extent = &run->data->extent[o];
        for (uint64_t row = 0; op->operands[o].role != OP_IN && row < extent->rows; row++)
            g_byte_array_append(all, bytes_of(run->operands[o]) + extent->offset_bytes + row * extent->stride_bytes,
                                extent->row_bytes);
    }
    return g_byte_array_free_to_bytes(all);
}

const char *host_launch_overread(const host_launch *run)
{
    return run->overread;
}
