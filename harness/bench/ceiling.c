#include "bench/ceiling.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"
#include "judge/ring.h"
#include "kernel/embedded.h"
#include "kernel/glsl.h"

enum { VECTOR_BYTES = 16, PATTERN_BYTES = 1 << 20, GROUPS_ACROSS = 1024 };
enum { ROUNDS = 32, FMAS_A_ROUND = 128, CHAINS = 16 };
enum { MIB = 1 << 20 };

/* Seconds of sampling for each ceiling. */
static const double READ_TIME = 0.15, FLOPS_TIME = 0.05, DISPATCH_TIME = 0.03, FULL_TIME = 0.05;

typedef struct {
    unsigned local, loads;
    bool adjacent; /* an invocation's loads are neighbours, as a CPU likes; else the lanes' are, as a GPU does */
    bool wide;     /* in 64-bit words, since llvmpipe loads one word of one lane at a time */
} read_variant;

static const read_variant gpu_reads[] = {
    {.local = 256, .loads = 4},  {.local = 256, .loads = 8},  {.local = 512, .loads = 2},
    {.local = 1024, .loads = 4}, {.local = 128, .loads = 16},
};
static const read_variant software_reads[] = {
    {.local = 64, .loads = 16, .adjacent = true},
    {.local = 64, .loads = 16},
    {.local = 64, .loads = 16, .adjacent = true, .wide = true},
};

typedef struct {
    const ceiling_meter *meter;
    dev_pipeline *pipeline;
    workload *work; /* its copies are the parts of the data */
    uint32_t groups, wanted;
} program;

struct ceiling_meter {
    dev_device *device;
    bool software;
    ring *data;
    size_t parts;
    uint64_t part_bytes;
    dev_buffer *found;
    workload *flush;
    program reads[G_N_ELEMENTS(gpu_reads)], arithmetic, empty;
    size_t n_reads;
    double flops; /* in one dispatch of `arithmetic` */
};

static unsigned fitting_local(const ceiling_meter *m, unsigned local)
{
    const dev_limits *limits = &dev_describe(m->device)->limits;
    while (local > MIN(limits->local[0], limits->local_total))
        local /= 2;
    return local;
}

static const char *embedded_text(const char *path)
{
    const embedded_file *file = embedded_files;
    while (!g_str_equal(file->path, path))
        file++;
    return (const char *)file->data;
}

static bool plan(const void *context, size_t part, GArray *commands, GError **error G_GNUC_UNUSED)
{
    const program *p = context;
    /* A grid that fell short of the groups would count bytes that it never read. */
    uint32_t across = MIN(p->groups, GROUPS_ACROSS);
    while (p->groups % across)
        across--;
    dev_command command = {.pipeline = p->pipeline,
                           .spans = {ring_span(p->meter->data, part), {p->meter->found, 0, VECTOR_BYTES}},
                           .groups = {across, p->groups / across, 1}};
    const struct {
        uint32_t wanted;
        float one;
    } params = {p->wanted, 1};
    memcpy(command.params, &params, sizeof params);
    g_array_append_val(commands, command);
    return true;
}

static bool compile(program *p, unsigned local, const char *macros, GError **error)
{
    dev_device *device = p->meter->device;
    bool opencl = dev_takes(dev_describe(device)->api, DEV_CODE_OPENCL_C);
    g_autofree char *text =
        g_strdup_printf("%s\n#define LOCAL %u\n%s\n%s", opencl ? "" : "#version 450", local, macros,
                        embedded_text(opencl ? "kernels/common/ceiling.cl" : "kernels/common/ceiling.comp"));
    dev_program source = {.name = "ceiling",
                          .code = DEV_CODE_OPENCL_C,
                          .data = text,
                          .size = strlen(text),
                          .entry = opencl ? "ceiling" : "main",
                          .slots = {DEV_SLOT_READ, DEV_SLOT_WRITE},
                          .n_slots = 2};
    if (!dev_params_add(&source.params, NULL, DEV_PARAM_U32, 1, error) ||
        !dev_params_add(&source.params, NULL, DEV_PARAM_F32, 1, error))
        return false;
    g_autoptr(GBytes) module = NULL;
    if (opencl) {
        memcpy(source.local, (uint32_t[]){local, 1, 1}, sizeof source.local);
    } else {
        module = glsl_compile(text, "ceiling.comp", SPIRV_1_0, error);
        if (!module)
            return false;
        source.code = DEV_CODE_SPIRV;
        source.data = g_bytes_get_data(module, &source.size);
    }
    p->pipeline = dev_pipeline_new(device, &source, error);
    p->work = workload_on_device(device, plan, p, NULL);
    return p->pipeline != NULL;
}

/* A ceiling counts only if its program really does the work. */
static bool prove(const program *p, const char *what, GError **error)
{
    dev_span found = {p->meter->found, 0, sizeof(uint32_t)};
    uint32_t word = 0;
    const workload_batch once = {.runs = 1, .copies = 1};
    if (!dev_write(found, &word, error) || !p->work->run(p->work, once, &(workload_time){0}, error) ||
        !dev_read(found, &word, error))
        return false;
    return word || fail(error, ERROR_WRONG, "%s gets the sum wrong in the program that measures its %s ceiling",
                        dev_describe(p->meter->device)->id, what);
}

/* The wanted result is that of the last invocation, whose loads end where the pattern does. */
static bool add_read(ceiling_meter *m, read_variant variant, const uint32_t *pattern, GError **error)
{
    const dev_info *info = dev_describe(m->device);
    if (variant.wide && (info->api != DEV_VULKAN || !(info->features & DEV_INT64)))
        return true;
    unsigned local = fitting_local(m, variant.local), apart = variant.adjacent ? 1 : local;
    program *p = &m->reads[m->n_reads++];
    *p = (program){.meter = m, .groups = m->part_bytes / VECTOR_BYTES / local / variant.loads};
    for (size_t load = 0; load < variant.loads; load++)
        for (size_t word = 0; word < 4; word++)
            p->wanted += pattern[(PATTERN_BYTES / VECTOR_BYTES - 1 - load * apart) * 4 + word];
    g_autofree char *macros =
        g_strdup_printf("#define LOADS %u\n#define APART %u\n#define WIDE %d", variant.loads, apart, variant.wide);
    return compile(p, local, macros, error) && prove(p, "read", error);
}

static bool add_arithmetic(ceiling_meter *m, GError **error)
{
    unsigned local = fitting_local(m, m->software ? 64 : 256);
    uint32_t gpu_groups = dev_describe(m->device)->kind == DEV_DISCRETE ? 32768 : 2048;
    /* In the last lane, chain i starts at lane + i, and each multiply-add adds one. */
    m->arithmetic = (program){
        .meter = m,
        .groups = m->software ? 128 : gpu_groups,
        .wanted = CHAINS * (local - 1) + CHAINS * (CHAINS - 1) / 2 + ROUNDS * FMAS_A_ROUND,
    };
    m->flops = 2.0 * ROUNDS * FMAS_A_ROUND * local * m->arithmetic.groups;
    g_autofree char *macros = g_strdup_printf("#define ROUNDS %d", ROUNDS);
    return compile(&m->arithmetic, local, macros, error);
}

/* A GPU needs long dispatches to reach its ceiling. On a shared CPU, short ones can find a quiet moment. */
static void size_data(ceiling_meter *m)
{
    const dev_limits *limits = &dev_describe(m->device)->limits;
    uint64_t total = !m->software && limits->memory_bytes >= 16384ULL * MIB ? 2044ULL * MIB : (uint64_t)COLD_BYTES;
    m->part_bytes = m->software ? 8ULL * MIB : total;
    while (m->part_bytes > MIN(MIN(limits->binding_bytes, limits->buffer_bytes), 1024ULL * MIB))
        m->part_bytes /= 2;
    m->parts = total / m->part_bytes;
}

/* A software device copies far faster than its shaders read. All parts hold the same bytes. */
static bool plan_flush(const void *context, size_t copy G_GNUC_UNUSED, GArray *commands, GError **error)
{
    const ceiling_meter *m = context;
    for (size_t part = 0; !m->software && part < m->parts; part++)
        plan(m->reads, part, commands, error);
    for (size_t part = 0; m->software && part + 1 < m->parts; part += 2) {
        dev_command command = {.action = DEV_COPY, .spans = {ring_span(m->data, part), ring_span(m->data, part + 1)}};
        g_array_append_val(commands, command);
    }
    return true;
}

static bool build(ceiling_meter *m, GError **error)
{
    g_autofree uint32_t *pattern = g_malloc(PATTERN_BYTES);
    rng r = {1};
    for (size_t i = 0; i < PATTERN_BYTES / sizeof *pattern; i++)
        pattern[i] = (uint32_t)rng_next(&r);
    size_data(m);
    m->data = ring_new(m->device, pattern, PATTERN_BYTES, m->part_bytes, m->parts, error);
    m->found = m->data ? dev_buffer_new(m->device, VECTOR_BYTES, DEV_MEMORY_LOCAL, error) : NULL;
    if (!m->found)
        return false;
    for (size_t i = 0; i < (m->software ? G_N_ELEMENTS(software_reads) : G_N_ELEMENTS(gpu_reads)); i++)
        if (!add_read(m, (m->software ? software_reads : gpu_reads)[i], pattern, error))
            return false;
    m->empty = (program){.meter = m, .groups = 1, .wanted = 1};
    m->flush = workload_on_device(m->device, plan_flush, m, NULL);
    return add_arithmetic(m, error) && prove(&m->arithmetic, "arithmetic", error) && compile(&m->empty, 1, "", error);
}

ceiling_meter *ceiling_meter_new(dev_device *device, GError **error)
{
    ceiling_meter *m = g_new(ceiling_meter, 1);
    *m = (ceiling_meter){.device = device, .software = dev_describe(device)->kind == DEV_SOFTWARE};
    if (!build(m, error))
        g_clear_pointer(&m, ceiling_meter_free);
    return m;
}

static void program_clear(program *p)
{
    workload_free(p->work);
    dev_pipeline_free(p->pipeline);
}

void ceiling_meter_free(ceiling_meter *m)
{
    if (!m)
        return;
    workload_free(m->flush);
    for (size_t i = 0; i < m->n_reads; i++)
        program_clear(&m->reads[i]);
    program_clear(&m->arithmetic);
    program_clear(&m->empty);
    dev_buffer_free(m->found);
    ring_free(m->data);
    g_free(m);
}

static bool least_seconds(const program *programs, size_t count, rotation *turns, double time, double *least,
                          GError **error)
{
    series all[G_N_ELEMENTS(gpu_reads)] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        all[i] = (series){.device = dev_describe(programs->meter->device), .work = programs[i].work, .rotation = turns};
        ok = series_prepare(&all[i], error);
    }
    ok = ok && series_sample(all, count, time, error);
    *least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (ok)
            *least = MIN(*least, series_stats(&all[i]).least);
        series_clear(&all[i]);
    }
    return ok;
}

bool ceiling_meter_measure(ceiling_meter *m, double time, ceilings *best, GError **error)
{
    double scale = MIN(time / FULL_TIME, 1) * (m->software ? 4 : 1);
    rotation *turns = rotation_new(m->parts, (double)m->part_bytes, m->flush);
    double read = 0, arithmetic = 0;
    bool ok = least_seconds(m->reads, m->n_reads, turns, scale * READ_TIME, &read, error) &&
              least_seconds(&m->arithmetic, 1, NULL, scale * FLOPS_TIME, &arithmetic, error) &&
              least_seconds(&m->empty, 1, NULL, scale * DISPATCH_TIME, &best->dispatch_seconds, error);
    rotation_free(turns);
    if (!ok)
        return false;
    /* A ceiling is of the work alone, so a GPU's steady cost of a dispatch is taken off. */
    double launch = m->software ? 0 : best->dispatch_seconds;
    best->read_gb_per_s = (double)m->part_bytes / (read - MIN(launch, read / 50)) / 1e9;
    best->f32_gflop_per_s = m->flops / (arithmetic - MIN(launch, arithmetic / 50)) / 1e9;
    return true;
}

workload *ceiling_meter_flush(const ceiling_meter *m)
{
    return m->flush;
}

series ceiling_meter_yardstick(const ceiling_meter *m)
{
    return (series){.device = dev_describe(m->device), .work = m->arithmetic.work, .follows = true};
}
