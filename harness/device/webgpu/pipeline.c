/* Pipelines, and the changes that make Vulkan's SPIR-V fit WebGPU's rules. */
#include "device/webgpu/wg.h"

static void lay_out_wgsl(const dev_pipeline *pipeline)
{
    wg_pipeline *p = pipeline->native;
    static const WGPUBufferBindingType types[] = {[DEV_SLOT_READ] = WGPUBufferBindingType_ReadOnlyStorage,
                                                  [DEV_SLOT_WRITE] = WGPUBufferBindingType_Storage,
                                                  [DEV_SLOT_PARAMS_STORAGE] = WGPUBufferBindingType_ReadOnlyStorage,
                                                  [DEV_SLOT_PARAMS_UNIFORM] = WGPUBufferBindingType_Uniform};
    for (size_t i = 0; i < pipeline->n_slots; i++)
        if (pipeline->slots[i] != DEV_SLOT_UNUSED)
            p->entries[p->n_entries++] = (wg_entry){.binding = i, .slot = i, .type = types[pipeline->slots[i]]};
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
        bool uniform = resource->kind == DEV_SLOT_PARAMS_UNIFORM;
        WGPUBufferBindingType type = uniform ? WGPUBufferBindingType_Uniform : WGPUBufferBindingType_Storage;
        p->entries[p->n_entries++] = (wg_entry){.binding = binding, .slot = resource->binding, .type = type};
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
    return d->wg.DeviceCreateShaderModule(
        d->device, &(WGPUShaderModuleDescriptor){.nextInChain = module ? &spirv.chain : &wgsl.chain});
}

static WGPUPipelineLayout create_layout(const wg_device *d, const dev_pipeline *pipeline)
{
    wg_pipeline *p = pipeline->native;
    WGPUBindGroupLayoutEntry entries[WEBGPU_MAX_ENTRIES];
    for (size_t i = 0; i < p->n_entries; i++)
        entries[i] = (WGPUBindGroupLayoutEntry){
            .binding = p->entries[i].binding, .visibility = WGPUShaderStage_Compute, .buffer.type = p->entries[i].type};
    p->layout = d->wg.DeviceCreateBindGroupLayout(
        d->device, &(WGPUBindGroupLayoutDescriptor){.entryCount = p->n_entries, .entries = entries});
    WGPUPushConstantRange push = {WGPUShaderStage_Compute, 0, dev_inline_params(pipeline)->bytes};
    WGPUPipelineLayoutExtras extras = {.chain.sType = (WGPUSType)WGPUSType_PipelineLayoutExtras,
                                       .pushConstantRangeCount = push.end > 0,
                                       .pushConstantRanges = &push};
    WGPUPipelineLayoutDescriptor wanted = {
        .nextInChain = &extras.chain, .bindGroupLayoutCount = 1, .bindGroupLayouts = &p->layout};
    return d->wg.DeviceCreatePipelineLayout(d->device, &wanted);
}

static void create_pipeline(const wg_device *d, const dev_pipeline *pipeline, WGPUShaderModule shader,
                            const char *entry)
{
    wg_pipeline *p = pipeline->native;
    WGPUComputePipelineDescriptor wanted = {.layout = create_layout(d, pipeline),
                                            .compute = {.module = shader, .entryPoint = {entry, WGPU_STRLEN}}};
    if (!d->first_error)
        p->pipeline = d->wg.DeviceCreateComputePipeline(d->device, &wanted);
    d->wg.PipelineLayoutRelease(wanted.layout);
}

bool wg_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, spirv_module *module, GError **error)
{
    wg_device *d = pipeline->device->native;
    /* wgpu takes it for granted. */
    if (!g_utf8_validate(program->entry, -1, NULL) ||
        (!module && !g_utf8_validate(program->data, (gssize)program->size, NULL)))
        return fail(error, ERROR_INPUT, "the source is not UTF-8");
    if (!module)
        lay_out_wgsl(pipeline);
    else if (!lay_out_spirv(pipeline, module, error))
        return false;
    WGPUShaderModule shader = create_shader(d, program, module);
    if (!d->first_error)
        create_pipeline(d, pipeline, shader, program->entry);
    d->wg.ShaderModuleRelease(shader);
    if (wg_check(d, module ? ERROR_UNSUPPORTED : ERROR_INPUT, error))
        return true;
    if (module)
        g_prefix_error(error, "WebGPU cannot express it: ");
    return false;
}

void wg_pipeline_free(dev_pipeline *pipeline)
{
    const wg_device *d = pipeline->device->native;
    const wg_pipeline *p = pipeline->native;
    if (p->pipeline)
        d->wg.ComputePipelineRelease(p->pipeline);
    if (p->layout)
        d->wg.BindGroupLayoutRelease(p->layout);
}
