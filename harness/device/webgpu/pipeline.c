/* Pipelines, and the changes that make Vulkan's SPIR-V fit WebGPU's rules. */
#include "device/webgpu/wg.h"

static void add_entry(wg_pipeline *p, uint32_t binding, uint32_t slot, dev_slot kind)
{
    static const WGPUBufferBindingType types[] = {[DEV_SLOT_READ] = WGPUBufferBindingType_ReadOnlyStorage,
                                                  [DEV_SLOT_WRITE] = WGPUBufferBindingType_Storage,
                                                  [DEV_SLOT_PARAMS_STORAGE] = WGPUBufferBindingType_ReadOnlyStorage,
                                                  [DEV_SLOT_PARAMS_UNIFORM] = WGPUBufferBindingType_Uniform};
    p->slots[p->n_entries] = slot;
    p->entries[p->n_entries++] = (WGPUBindGroupLayoutEntry){
        .binding = binding, .visibility = WGPUShaderStage_Compute, .buffer.type = types[kind]};
}

/* One buffer may not be both read-only and writable in a dispatch, so all become writable. Two variables may not share
 * a binding, so each later one moves to a binding of its own, to which the same span is bound. */
static bool lay_out_spirv(const dev_pipeline *pipeline, spirv_module *module, GError **error)
{
    wg_pipeline *p = pipeline->native;
    const GArray *resources = pipeline->interface.resources;
    spirv_freeze(module, pipeline->interface.local);
    spirv_drop(module, SpvDecorationNonWritable);
    spirv_drop(module, SpvDecorationNonReadable);
    bool taken[DEV_MAX_BINDINGS] = {0};
    for (size_t i = 0; i < resources->len; i++) {
        const dev_resource *resource = &g_array_index(resources, dev_resource, i);
        if (!resource->used)
            continue;
        if (p->n_entries == WEBGPU_MAX_ENTRIES)
            return fail(error, ERROR_UNSUPPORTED, "it declares more than %d buffers", WEBGPU_MAX_ENTRIES);
        uint32_t binding = taken[resource->binding] ? DEV_MAX_BINDINGS + p->n_entries : resource->binding;
        taken[resource->binding] = true;
        spirv_rebind(module, resource->id, binding);
        add_entry(p, binding, resource->binding, resource->kind == DEV_SLOT_READ ? DEV_SLOT_WRITE : resource->kind);
    }
    return true;
}

static WGPUShaderModule create_shader(const wg_device *d, const dev_program *program, const spirv_module *module)
{
    WGPUShaderSourceWGSL wgsl = {.chain.sType = WGPUSType_ShaderSourceWGSL, .code = {program->data, program->size}};
    WGPUShaderSourceSPIRV spirv = {.chain.sType = WGPUSType_ShaderSourceSPIRV};
    if (module) {
        spirv.code = module->words;
        spirv.codeSize = module->count;
    }
    return wgpu.DeviceCreateShaderModule(
        d->device, &(WGPUShaderModuleDescriptor){.nextInChain = module ? &spirv.chain : &wgsl.chain});
}

static WGPUPipelineLayout create_layout(const wg_device *d, dev_pipeline *pipeline)
{
    wg_pipeline *p = pipeline->native;
    WGPUBindGroupLayoutDescriptor group = {.entryCount = p->n_entries, .entries = p->entries};
    p->layout = wgpu.DeviceCreateBindGroupLayout(d->device, &group);
    DEV_OWN(&pipeline->owner, p->layout, wgpu.BindGroupLayoutRelease);
    WGPUPushConstantRange push = {.stages = WGPUShaderStage_Compute, .end = dev_inline_params(pipeline)->bytes};
    WGPUPipelineLayoutExtras extras = {.chain.sType = (WGPUSType)WGPUSType_PipelineLayoutExtras,
                                       .pushConstantRangeCount = push.end > 0,
                                       .pushConstantRanges = &push};
    WGPUPipelineLayoutDescriptor wanted = {
        .nextInChain = &extras.chain, .bindGroupLayoutCount = 1, .bindGroupLayouts = &p->layout};
    return wgpu.DeviceCreatePipelineLayout(d->device, &wanted);
}

static void create_pipeline(const wg_device *d, dev_pipeline *pipeline, WGPUShaderModule shader)
{
    wg_pipeline *p = pipeline->native;
    WGPUComputePipelineDescriptor wanted = {
        .layout = create_layout(d, pipeline),
        .compute = {.module = shader, .entryPoint = {pipeline->program.entry, WGPU_STRLEN}}};
    WGPUConstantEntry overrides[DEV_MAX_CONSTANTS];
    for (size_t i = 0; pipeline->program.code == DEV_CODE_WGSL && i < pipeline->program.n_constants; i++) {
        overrides[i] = (WGPUConstantEntry){.key = {pipeline->program.constants[i].key, WGPU_STRLEN},
                                           .value = pipeline->program.constants[i].number};
        wanted.compute.constants = overrides;
        wanted.compute.constantCount++;
    }
    if (!d->first_error)
        p->pipeline = wgpu.DeviceCreateComputePipeline(d->device, &wanted);
    DEV_OWN(&pipeline->owner, p->pipeline, wgpu.ComputePipelineRelease);
    wgpu.PipelineLayoutRelease(wanted.layout);
}

bool wg_pipeline_finish(dev_pipeline *pipeline, spirv_module *module, GError **error)
{
    wg_device *d = pipeline->device->native;
    const dev_program *program = &pipeline->program;
    /* wgpu takes it for granted. */
    if (!g_utf8_validate(program->entry, -1, NULL) ||
        (!module && !g_utf8_validate(program->data, (gssize)program->size, NULL)))
        return fail(error, ERROR_INPUT, "the source is not UTF-8");
    if (module && !lay_out_spirv(pipeline, module, error))
        return false;
    for (size_t i = 0; !module && i < program->n_slots; i++)
        if (program->slots[i] != DEV_SLOT_UNUSED)
            add_entry(pipeline->native, i, i, program->slots[i]);
    WGPUShaderModule shader = create_shader(d, program, module);
    if (!d->first_error)
        create_pipeline(d, pipeline, shader);
    wgpu.ShaderModuleRelease(shader);
    if (wg_check(d, module ? ERROR_UNSUPPORTED : ERROR_INPUT, error))
        return true;
    if (module)
        g_prefix_error(error, "WebGPU cannot express it: ");
    return false;
}
