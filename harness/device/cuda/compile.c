/* Compiles CUDA C++ with NVRTC, or takes the result from the cache. */
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/regex.h"
#include "device/cuda/cu.h"

#define SOURCE_NAME "assay-unit"
#define PROBE_NAME "assay-probe"
#define CACHE_FOLDER "cuda"
#define BINARY_TYPE "(ayayayay)" /* the cubin, the PTX, the log and the symbol */

#define BASICS "kernels/common/nvrtc/basics.cuh"
#define INTEGERS "kernels/common/nvrtc/integers.cuh"

enum { FIRST_WITH_OWN_FEATURES = 90 };

/* NVRTC has none of the host's headers. These stand in for the ones that kernels commonly include. */
static const struct {
    const char *names, *path;
} stand_ins[] = {
    {"assay_basics.cuh assert.h cassert float.h cfloat limits.h climits math.h cmath stddef.h cstddef stdio.h cstdio "
     "stdlib.h cstdlib",
     BASICS},
    {"stdint.h cstdint cuda.h cuda_runtime.h", INTEGERS},
};

static void add_options(GStrvBuilder *options, const char *words)
{
    g_auto(GStrv) each = g_strsplit_set(words ? words : "", " \t\n", -1);
    for (char **word = each; *word; word++)
        if (**word)
            g_strv_builder_add(options, *word);
}

/* Nothing here loosens the arithmetic. The code is for one GPU, so it may use all that its architecture has. */
static GStrv options_for(const cuda_device *d, const dev_program *program)
{
    const cuda_toolkit *toolkit = &d->toolkit;
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_autofree char *target =
        g_strdup_printf("-arch=sm_%d%s", d->architecture, d->architecture >= FIRST_WITH_OWN_FEATURES ? "a" : "");
    add_options(options, "--ptxas-options=-v"); /* first, so that it can be left out */
    add_options(options, target);
    add_options(options, "-lineinfo -default-device --pre-include=assay_basics.cuh");
    if (toolkit->major > 12 || toolkit->minor >= 9) /* its own cache would keep ptxas from telling its figures */
        add_options(options, "--no-cache");
    for (const char *const *inside = (const char *const[]){"", "/cccl", NULL}; toolkit->headers && *inside; inside++) {
        g_autofree char *option = g_strconcat("--include-path=", toolkit->headers, *inside, NULL);
        g_strv_builder_add(options, option);
    }
    add_options(options, program->options);
    return g_strv_builder_end(options);
}

static const char *embedded_text(const char *path)
{
    return (const char *)embedded_find(path)->data;
}

/* The source, and then what makes the compiler write the kinds of the entry point's arguments into the PTX. */
static char *with_probe(const dev_program *program)
{
    return g_strdup_printf(
        "%s\n#line 1 \"" PROBE_NAME "\"\n%sextern \"C\" { __device__ decltype(assay_kinds_of(&%s)) " CUDA_KINDS_NAME
        " = {}; }\n",
        (const char *)program->data, embedded_text("kernels/common/nvrtc/kinds.cuh"), program->entry);
}

static nvrtcResult create(const nvrtc_functions *nvrtc, const char *text, nvrtcProgram *made)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free), contents = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++) {
        g_auto(GStrv) each = g_strsplit(stand_ins[i].names, " ", -1);
        for (char **name = each; *name; name++) {
            g_ptr_array_add(names, g_strdup(*name));
            g_ptr_array_add(contents, (char *)embedded_text(stand_ins[i].path));
        }
    }
    return nvrtc->CreateProgram(made, text, SOURCE_NAME, (int)names->len, (const char *const *)contents->pdata,
                                (const char *const *)names->pdata);
}

/* One of a program's results, with a NUL after it. */
static GVariant *fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                       nvrtcResult (*get)(nvrtcProgram, char *))
{
    size_t size = 0;
    get_size(program, &size);
    char *bytes = g_malloc0(size + 1);
    if (size)
        get(program, bytes);
    return g_variant_new_from_data(G_VARIANT_TYPE_BYTESTRING, bytes, size + 1, true, g_free, bytes);
}

/* Returns a BINARY_TYPE, which has only its log after a failure. `entry` may be NULL. */
static GVariant *run(const nvrtc_functions *nvrtc, const char *text, const char *entry, GStrv options,
                     nvrtcResult *status)
{
    nvrtcProgram program = NULL;
    const char *symbol = "";
    *status = create(nvrtc, text, &program);
    if (*status == NVRTC_SUCCESS && entry)
        *status = nvrtc->AddNameExpression(program, entry);
    if (*status == NVRTC_SUCCESS)
        *status = nvrtc->CompileProgram(program, (int)g_strv_length(options), (const char *const *)options);
    if (*status == NVRTC_SUCCESS && entry)
        *status = nvrtc->GetLoweredName(program, entry, &symbol);
    GVariant *parts[] = {
        fetch(program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN),
        fetch(program, nvrtc->GetPTXSize, nvrtc->GetPTX),
        fetch(program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog),
        g_variant_new_bytestring(*status == NVRTC_SUCCESS ? symbol : ""),
    };
    nvrtc->DestroyProgram(&program);
    return g_variant_ref_sink(g_variant_new_tuple(parts, G_N_ELEMENTS(parts)));
}

/* Takes the memory. */
static void unpack(GVariant *memory, cuda_binary *binary)
{
    cuda_binary_clear(binary);
    binary->memory = memory;
    g_variant_get_data(memory); /* so that the parts lie in one block, which lasts */
    g_variant_get(memory, "(^&ay^&ay^&ay^&ay)", &binary->cubin, &binary->ptx, &binary->log, &binary->symbol);
}

void cuda_binary_clear(cuda_binary *binary)
{
    g_clear_pointer(&binary->memory, g_variant_unref);
}

/* A log without its figures, its warnings, and what it says of the probe. Each message ends with an empty line. */
static char *errors_of(const char *log)
{
    g_autofree char *errors =
        regex_replace("^ptxas +(info|\\.).*\\n|^(\\S+\\(\\d+\\): warning|Remark:|" PROBE_NAME
                      "\\(|.*Error in parsing name expression|\\d+ [a-z ]+ detected).*\\n(.+\\n)*\\n?",
                      log, "");
    return g_strstrip(regex_replace("^__nv_name_map\\(\\d+\\)", errors, "the entry point"));
}

static bool refuse(const cuda_device *d, const dev_program *program, nvrtcResult status, const char *log,
                   GError **error)
{
    g_autofree char *errors = errors_of(log);
    if (status == NVRTC_ERROR_INVALID_OPTION && !program->options)
        return fail(error, ERROR_UNSUPPORTED, "NVRTC %d.%d does not compile for sm_%d: %s", d->toolkit.major,
                    d->toolkit.minor, d->architecture, errors);
    if (status != NVRTC_ERROR_INVALID_OPTION && status != NVRTC_ERROR_COMPILATION)
        return fail(error, ERROR_UNSUPPORTED, "%s: %s", d->toolkit.nvrtc.GetErrorString(status), errors);
    if (!*errors)
        return fail(error, ERROR_INPUT, "'%s' does not name one __global__ function", program->entry);
    bool lacks_headers = !d->toolkit.headers && strstr(errors, "open source file");
    return fail(error, ERROR_INPUT, "%s%s", errors,
                lacks_headers ? "\nNVRTC has no toolkit's headers beside it: set CUDA_HOME to a whole toolkit" : "");
}

static bool lacks_entry(const dev_program *program, const char *log)
{
    g_autofree char *errors = errors_of(log);
    g_autofree char *complaint = g_strdup_printf("identifier \"%s\" is undefined", program->entry);
    return !*errors && strstr(log, complaint);
}

static bool take_from_cache(const char *key, cuda_binary *binary)
{
    g_autoptr(GBytes) bytes = file_cache_get(CACHE_FOLDER, key);
    if (bytes)
        unpack(g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(BINARY_TYPE), bytes, false)), binary);
    return bytes != NULL;
}

bool cuda_compile(const cuda_device *d, const dev_program *program, cuda_binary *binary, GError **error)
{
    g_auto(GStrv) options = options_for(d, program);
    g_autofree char *text = with_probe(program), *option_lines = g_strjoinv("\n", options);
    g_autofree char *key =
        g_strdup_printf("%s %d.%d\n%s\n%s%s%s", d->toolkit.library, d->toolkit.major, d->toolkit.minor, option_lines,
                        embedded_text(BASICS), embedded_text(INTEGERS), text);
    if (take_from_cache(key, binary))
        return true;
    nvrtcResult status;
    unpack(run(&d->toolkit.nvrtc, text, program->entry, options, &status), binary);
    if (status == NVRTC_SUCCESS)
        file_cache_put(CACHE_FOLDER, key, g_variant_get_data(binary->memory), g_variant_get_size(binary->memory));
    else if (strstr(binary->log, "ptxas info")) /* the figures have taken the place of its errors */
        unpack(run(&d->toolkit.nvrtc, text, program->entry, options + 1, &status), binary);
    else if (lacks_entry(program, binary->log)) /* its PTX will tell which there are */
        unpack(run(&d->toolkit.nvrtc, program->data, NULL, options, &status), binary);
    return status == NVRTC_SUCCESS || refuse(d, program, status, binary->log, error);
}
