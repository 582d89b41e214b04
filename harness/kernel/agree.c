/* Holds a manifest against what its shader declares. */
#include <string.h>

#include "base/text.h"
#include "kernel/reflect.h"

void shader_block_add(shader_block *block, uint32_t words, uint32_t alignment, bool is_float)
{
    block->words = (uint32_t)round_up(block->words, alignment);
    for (uint32_t end = block->words + words; block->words < end; block->words++)
        if (is_float && block->words < DEV_MAX_PARAMS)
            block->floats |= 1U << block->words;
}

void shader_binding_merge(shader_binding *place, const shader_binding *view)
{
    dev_slot kind = MAX(place->kind, view->kind);
    bool write_only = view->write_only && (place->write_only || !place->kind);
    if (!place->used)
        *place = *view;
    place->kind = kind;
    place->write_only = write_only;
}

const char *source_path(const kernel *k, size_t index)
{
    return k->recipe->shown_paths->pdata[index];
}

bool source_is_text(const kernel *k)
{
    return k->language != KERNEL_SPIRV;
}

const char *shader_path(const program_request *request)
{
    return request->kernel->recipe->shown_paths->pdata[request->pass->source];
}

bool shader_blame(const program_request *request, GError **error)
{
    g_prefix_error(error, "%s: ", shader_path(request));
    return manifest_blame(request->kernel, request->pass->source_line, error);
}

bool shader_unbindable(const char *name, GError **error)
{
    return fail(error, ERROR_INPUT, "it uses %s, but a manifest binds only single buffers, in set 0 at 0 to %d", name,
                DEV_MAX_BINDINGS - 1);
}

bool shader_lacks_entry(const program_request *request, const char *const *entries, GError **error)
{
    text_unknown("entry point", request->pass->entry, entries, error);
    g_prefix_error(error, "%s: ", shader_path(request));
    return manifest_blame(request->kernel, request->pass->entry_line, error);
}

/* Passes inherit their lists, and macros switch declarations off, so there a shader may take less than it is given. */
static bool may_take_less(const program_request *r, const shader_interface *shader)
{
    for (size_t i = 0; i < r->pass->defines.count; i++)
        if (r->pass->defines.at[i].kind != TERM_TEXT)
            return true;
    return shader->partial || r->kernel->recipe->n_passes > 1 || r->kernel->tunables->len;
}

static bool check_words(const program_request *r, const shader_interface *shader, const shader_binding *block,
                        const char *what, GError **error)
{
    const term_list *params = &r->pass->params;
    size_t needed = params->count, declared = block->block.words;
    while (needed && g_str_equal(params->at[needed - 1].text, "0")) /* padding */
        needed--;
    bool surplus = needed > declared && !block->block.open && !may_take_less(r, shader);
    if (surplus || (block->used && params->count < declared))
        return fail_at(r->kernel, params->line, error, "params has %zu word%s, but %s declares %zu in %s",
                       params->count, params->count == 1 ? "" : "s", shader_path(r), declared, what);
    for (size_t i = 0; block->used && i < params->count; i++)
        if (block->block.floats >> i & 1 && params->at[i].kind == TERM_INTEGER && !g_str_equal(params->at[i].text, "0"))
            return fail_at(r->kernel, params->line, error, "'%s' is an integer, but %s reads word %zu of %s as a float",
                           params->at[i].text, shader_path(r), i + 1, what);
    return true;
}

static bool check_params(const program_request *r, const shader_interface *shader, GError **error)
{
    int slot = pass_params_slot(r->pass);
    const char *loose = r->kernel->language == KERNEL_OPENCL_C  ? "its arguments after the buffers"
                        : r->kernel->language == KERNEL_GLSL_ES ? "its uniforms"
                                                                : "its push constants";
    if (slot < 0)
        return check_words(r, shader, &shader->push, loose, error);
    if (shader->push.used && shader->push.block.words)
        return fail_at(r->kernel, r->pass->slots.line, error, "params is bound as a buffer, but %s takes them in %s",
                       shader_path(r), loose);
    return !shader->bindings[slot].kind || check_words(r, shader, &shader->bindings[slot], "that buffer", error);
}

/* Whether any slot of the pass, or any writable one, gives the shader the buffer. */
static bool reaches(const program_request *r, const shader_interface *shader, binding buffer, bool to_write)
{
    for (size_t slot = 0; slot < r->pass->slots.count; slot++) {
        binding b = r->pass->bindings[slot];
        dev_slot kind = shader->bindings[slot].kind;
        if (b.kind == buffer.kind && b.index == buffer.index && (to_write ? kind == DEV_SLOT_WRITE : kind))
            return true;
    }
    return false;
}

static bool check_slot(const program_request *r, const shader_interface *shader, size_t slot, GError **error)
{
    const kernel *k = r->kernel;
    const shader_binding *declared = &shader->bindings[slot];
    binding b = r->pass->bindings[slot];
    const char *path = shader_path(r), *noun = k->language == KERNEL_OPENCL_C ? "argument" : "binding";
    if (b.kind == BIND_NOTHING)
        return !declared->used || fail(error, ERROR_INPUT, "%s uses %s %zu (%s), to which nothing is bound", path, noun,
                                       slot, declared->name);
    const char *name = r->pass->slots.at[slot].text;
    bool optional = b.kind == BIND_OPERAND && k->recipe->optional >> b.index & 1;
    if (!declared->kind)
        return optional || may_take_less(r, shader) || reaches(r, shader, b, false) ||
               fail(error, ERROR_INPUT, "%s is %s %zu, but %s has no such buffer", name, noun, slot, path);
    if (b.kind == BIND_PARAMS)
        return true;

    bool single = k->recipe->n_passes == 1 && b.kind == BIND_OPERAND && !shader->partial;
    op_role role = single ? k->contract.op->operands[b.index].role : OP_IN;
    const char *conflict = declared->kind == DEV_SLOT_PARAMS_UNIFORM ? "a uniform buffer, which only params can be"
                           : role != OP_IN && !optional && !reaches(r, shader, b, true)
                               ? "read-only, and that is an output"
                           : single && role == OP_IN && declared->write_only ? "write-only, and that is an input"
                                                                             : NULL;
    return !conflict || fail(error, ERROR_INPUT, "%s is %s %zu, but %s declares it (%s) %s", name, noun, slot, path,
                             declared->name, conflict);
}

static bool check_workgroup(const program_request *r, const shader_interface *shader, GError **error)
{
    const uint32_t *local = shader->local, *given = r->settings->local;
    if (given[0] && local[0] && local[1] && local[2] && memcmp(given, local, sizeof shader->local) != 0)
        return fail_at(r->kernel, r->pass->local.line, error, "local is %u x %u x %u, but %s declares %u x %u x %u",
                       given[0], given[1], given[2], shader_path(r), local[0], local[1], local[2]);
    if (shader->shared_bytes > r->device->limits.shared_bytes)
        return fail(error, ERROR_UNSUPPORTED, "it takes %s of workgroup memory and the device has %s",
                    text_bytes((double)shader->shared_bytes).text, text_bytes(r->device->limits.shared_bytes).text);
    return fit_workgroup(local, r->device, error);
}

static dev_slot slot_kind(const program_request *r, const shader_interface *shader, size_t slot)
{
    binding b = r->pass->bindings[slot];
    dev_slot declared = shader->bindings[slot].kind;
    if (b.kind == BIND_NOTHING || (!declared && !shader->partial && b.kind != BIND_PARAMS))
        return DEV_SLOT_UNUSED;
    if (b.kind == BIND_PARAMS)
        return declared == DEV_SLOT_PARAMS_UNIFORM ? declared : DEV_SLOT_PARAMS_STORAGE;
    return declared ? declared : DEV_SLOT_WRITE;
}

bool shader_agrees(const program_request *request, const shader_interface *shader, dev_slot *slots, GError **error)
{
    for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++) {
        if (!check_slot(request, shader, slot, error))
            return manifest_blame(request->kernel, request->pass->slots.line, error);
        slots[slot] = slot_kind(request, shader, slot);
    }
    return check_params(request, shader, error) && fit_features(shader->features, request->device, error) &&
           check_workgroup(request, shader, error);
}
