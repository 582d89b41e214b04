#include "bench/ceiling.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"
#include "bench/ring.h"
#include "kernel/embedded.h"
#include "kernel/glsl.h"
#include "report/document.h"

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

static const read_variant gpu_reads[] = {{256, 4}, {256, 8}, {512, 2}, {1024, 4}, {128, 16}};
static const read_variant software_reads[] = {{64, 16, true}, {64, 16}, {64, 16, true, true}};

typedef struct {
    const gauge *gauge;
    dev_pipeline *pipeline;
    uint32_t groups, wanted;
} program;

struct gauge {
    dev_device *device;
    bool software;
    ring *data;
    size_t parts;
    uint64_t part_bytes;
    dev_buffer *found;
    dev_list *flush;
    program reads[G_N_ELEMENTS(gpu_reads)], arithmetic, empty;
    size_t n_reads;
    double flops; /* in one dispatch of `arithmetic` */
};

static unsigned fitting_local(const gauge *g, unsigned local)
{
    const dev_limits *limits = &dev_describe(g->device)->limits;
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

static bool compile(program *p, unsigned local, const char *macros, GError **error)
{
    dev_device *device = p->gauge->device;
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
        if (!(module = glsl_compile(text, "ceiling.comp", SPIRV_1_0, error)))
            return false;
        source.code = DEV_CODE_SPIRV;
        source.data = g_bytes_get_data(module, &source.size);
    }
    return (p->pipeline = dev_pipeline_new(device, &source, error)) != NULL;
}

static bool plan(const void *context, size_t part, GArray *commands, GError **error G_GNUC_UNUSED)
{
    const program *p = context;
    /* A grid that fell short of the groups would count bytes that it never read. */
    uint32_t across = MIN(p->groups, GROUPS_ACROSS);
    while (p->groups % across)
        across--;
    dev_command command = {.pipeline = p->pipeline,
                           .spans = {ring_span(p->gauge->data, part), {p->gauge->found, 0, VECTOR_BYTES}},
                           .groups = {across, p->groups / across, 1}};
    const struct {
        uint32_t wanted;
        float one;
    } params = {p->wanted, 1};
    memcpy(command.params, &params, sizeof params);
    g_array_append_val(commands, command);
    return true;
}

static dev_list *record(const program *p, size_t parts, GError **error)
{
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    for (size_t part = 0; part < parts; part++)
        plan(p, part, commands, NULL);
    return dev_list_new(p->gauge->device, (dev_command *)commands->data, commands->len, false, error);
}

/* A ceiling counts only if its program really does the work. */
static bool prove(const program *p, const char *what, GError **error)
{
    dev_span found = {p->gauge->found, 0, sizeof(uint32_t)};
    uint32_t word = 0;
    g_autoptr(dev_list) list = record(p, 1, error);
    if (!list || !dev_write(found, &word, error) || !dev_list_run(list, NULL, error) || !dev_read(found, &word, error))
        return false;
    return word || fail(error, ERROR_WRONG, "%s gets the sum wrong in the program that measures its %s ceiling",
                        dev_describe(p->gauge->device)->id, what);
}

/* The wanted result is that of the last invocation, whose loads end where the pattern does. */
static bool add_read(gauge *g, read_variant variant, const uint32_t *pattern, GError **error)
{
    const dev_info *info = dev_describe(g->device);
    if (variant.wide && (info->api != DEV_VULKAN || !(info->features & DEV_INT64)))
        return true;
    unsigned local = fitting_local(g, variant.local), apart = variant.adjacent ? 1 : local;
    program *p = &g->reads[g->n_reads++];
    *p = (program){g, .groups = g->part_bytes / VECTOR_BYTES / local / variant.loads};
    for (size_t load = 0; load < variant.loads; load++)
        for (size_t word = 0; word < 4; word++)
            p->wanted += pattern[(PATTERN_BYTES / VECTOR_BYTES - 1 - load * apart) * 4 + word];
    g_autofree char *macros =
        g_strdup_printf("#define LOADS %u\n#define APART %u\n#define WIDE %d", variant.loads, apart, variant.wide);
    return compile(p, local, macros, error) && prove(p, "read", error);
}

static bool add_arithmetic(gauge *g, GError **error)
{
    unsigned local = fitting_local(g, g->software ? 64 : 256);
    bool discrete = dev_describe(g->device)->kind == DEV_DISCRETE;
    /* In the last lane, chain i starts at lane + i, and each multiply-add adds one. */
    g->arithmetic = (program){g,
                              .groups = g->software ? 128
                                        : discrete  ? 32768
                                                    : 2048,
                              .wanted = CHAINS * (local - 1) + CHAINS * (CHAINS - 1) / 2 + ROUNDS * FMAS_A_ROUND};
    g->flops = 2.0 * ROUNDS * FMAS_A_ROUND * local * g->arithmetic.groups;
    g_autofree char *macros = g_strdup_printf("#define ROUNDS %d", ROUNDS);
    return compile(&g->arithmetic, local, macros, error);
}

/* A GPU needs long dispatches to reach its ceiling. On a shared CPU, short ones can find a quiet moment. */
static void size_data(gauge *g)
{
    const dev_limits *limits = &dev_describe(g->device)->limits;
    uint64_t total = !g->software && limits->memory_bytes >= 16384ULL * MIB ? 2044ULL * MIB : (uint64_t)COLD_BYTES;
    g->part_bytes = g->software ? 8ULL * MIB : total;
    while (g->part_bytes > MIN(MIN(limits->binding_bytes, limits->buffer_bytes), 1024ULL * MIB))
        g->part_bytes /= 2;
    g->parts = total / g->part_bytes;
}

/* A software device copies far faster than its shaders read. All parts hold the same bytes. */
static dev_list *record_flush(const gauge *g, GError **error)
{
    if (!g->software)
        return record(g->reads, g->parts, error);
    g_autofree dev_command *copies = g_new(dev_command, g->parts / 2);
    for (size_t i = 0; i < g->parts / 2; i++)
        copies[i] = (dev_command){DEV_COPY, .spans = {ring_span(g->data, 2 * i), ring_span(g->data, 2 * i + 1)}};
    return dev_list_new(g->device, copies, g->parts / 2, false, error);
}

static bool build(gauge *g, GError **error)
{
    g_autofree uint32_t *pattern = g_malloc(PATTERN_BYTES);
    rng r = {1};
    for (size_t i = 0; i < PATTERN_BYTES / sizeof *pattern; i++)
        pattern[i] = (uint32_t)rng_next(&r);
    size_data(g);
    if (!(g->data = ring_new(g->device, pattern, PATTERN_BYTES, g->part_bytes, g->parts, error)) ||
        !(g->found = dev_buffer_new(g->device, VECTOR_BYTES, DEV_MEMORY_LOCAL, error)))
        return false;
    for (size_t i = 0; i < (g->software ? G_N_ELEMENTS(software_reads) : G_N_ELEMENTS(gpu_reads)); i++)
        if (!add_read(g, (g->software ? software_reads : gpu_reads)[i], pattern, error))
            return false;
    g->empty = (program){g, .groups = 1, .wanted = 1};
    return add_arithmetic(g, error) && prove(&g->arithmetic, "arithmetic", error) && compile(&g->empty, 1, "", error) &&
           (g->flush = record_flush(g, error));
}

gauge *gauge_new(dev_device *device, GError **error)
{
    gauge *g = g_new(gauge, 1);
    *g = (gauge){.device = device, .software = dev_describe(device)->kind == DEV_SOFTWARE};
    if (!build(g, error))
        g_clear_pointer(&g, gauge_free);
    return g;
}

void gauge_free(gauge *g)
{
    if (!g)
        return;
    dev_list_free(g->flush);
    for (size_t i = 0; i < g->n_reads; i++)
        dev_pipeline_free(g->reads[i].pipeline);
    dev_pipeline_free(g->arithmetic.pipeline);
    dev_pipeline_free(g->empty.pipeline);
    dev_buffer_free(g->found);
    ring_free(g->data);
    g_free(g);
}

static bool least_seconds(const program *programs, size_t count, rotation *turns, double time, double *least,
                          GError **error)
{
    series all[G_N_ELEMENTS(gpu_reads)] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        all[i] = (series){programs->gauge->device, plan, &programs[i], turns};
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

bool gauge_measure(gauge *g, double time, ceilings *best, GError **error)
{
    double scale = MIN(time / FULL_TIME, 1) * (g->software ? 4 : 1);
    rotation *turns = rotation_new(g->parts, (double)g->part_bytes, g->flush);
    double read = 0, arithmetic = 0;
    bool ok = least_seconds(g->reads, g->n_reads, turns, scale * READ_TIME, &read, error) &&
              least_seconds(&g->arithmetic, 1, NULL, scale * FLOPS_TIME, &arithmetic, error) &&
              least_seconds(&g->empty, 1, NULL, scale * DISPATCH_TIME, &best->dispatch, error);
    rotation_free(turns);
    if (!ok)
        return false;
    /* A ceiling is of the work alone, so a GPU's steady cost of a dispatch is taken off. */
    double launch = g->software ? 0 : best->dispatch;
    best->read = (double)g->part_bytes / (read - MIN(launch, read / 50));
    best->flops = g->flops / (arithmetic - MIN(launch, arithmetic / 50));
    return true;
}

dev_list *gauge_flush(const gauge *g)
{
    return g->flush;
}

series gauge_yardstick(const gauge *g)
{
    return (series){g->device, plan, &g->arithmetic, .follows = true};
}

json_t *ceilings_json(const ceilings *best)
{
    return json_pack("{sf sf sf}", "read_gb_per_s", best->read / 1e9, "f32_gflop_per_s", best->flops / 1e9,
                     "dispatch_seconds", best->dispatch);
}

ceilings ceilings_from_json(const json_t *json)
{
    return (ceilings){document_get_number(json, "read_gb_per_s") * 1e9,
                      document_get_number(json, "f32_gflop_per_s") * 1e9,
                      document_get_number(json, "dispatch_seconds")};
}
