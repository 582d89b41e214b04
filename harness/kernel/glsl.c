#include "kernel/glsl.h"

#include <shaderc/shaderc.h>
#include <string.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/file.h"
#include "base/library.h"
#include "config.h"

#define SHADERC_FUNCTIONS(X)                                                                                           \
    X(compiler_initialize)                                                                                             \
    X(compile_options_initialize)                                                                                      \
    X(compile_options_release)                                                                                         \
    X(compile_options_set_target_env)                                                                                  \
    X(compile_options_set_target_spirv)                                                                                \
    X(compile_options_set_suppress_warnings)                                                                           \
    X(compile_options_set_generate_debug_info)                                                                         \
    X(compile_options_set_optimization_level)                                                                          \
    X(compile_into_spv)                                                                                                \
    X(result_get_compilation_status)                                                                                   \
    X(result_get_error_message)                                                                                        \
    X(result_get_bytes)                                                                                                \
    X(result_get_length)                                                                                               \
    X(result_release)

static struct {
#define DECLARE(name) __typeof__(shaderc_##name) *(name);
    SHADERC_FUNCTIONS(DECLARE)
    shaderc_compiler_t compiler;
} shaderc;

static const char *const libraries[] = {"libshaderc_shared.so.1", "libshaderc.so.1", NULL};

static bool load(void)
{
    static gsize tried;
    if (g_once_init_enter(&tried)) {
        void *library = library_open(libraries, "libshaderc1", NULL);
        if (library_load(library, "shaderc_", LIBRARY_NAMES(SHADERC_FUNCTIONS), &shaderc, NULL))
            shaderc.compiler = shaderc.compiler_initialize();
        g_once_init_leave(&tried, 1);
    }
    return shaderc.compiler;
}

static void stamp_file(GString *stamp, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        g_string_append_printf(stamp, "%s %jd %jd\n", path, (intmax_t)status.st_size, (intmax_t)status.st_mtime);
}

/* Text that changes when the compiler may have, found without loading it. The loader's cache stands for the system's
 * libraries, since an upgrade of any of them rewrites it. */
static char *compiler_stamp(void)
{
    const char *extras = g_getenv("ASSAY_EXTRAS"), *search = g_getenv("LD_LIBRARY_PATH");
    g_autofree char *path = g_strdup_printf("%s/lib:%s", extras ? extras : ASSAY_EXTRAS, search ? search : "");
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    GString *stamp = g_string_new(NULL);
    for (const char *const *name = libraries; *name; name++) {
        for (char **folder = folders; *folder; folder++) {
            g_autofree char *file = g_build_filename(*folder, *name, NULL);
            stamp_file(stamp, file);
        }
        if (!stamp->len)
            stamp_file(stamp, "/etc/ld.so.cache");
    }
    g_autofree char *program = g_find_program_in_path("glslc");
    stamp_file(stamp, program ? program : "");
    return g_string_free(stamp, false);
}

/* The minor version of the first Vulkan that takes a version of SPIR-V. */
static unsigned vulkan_minor(uint32_t version)
{
    return (version > SPIRV_1_0) + (version >= SPIRV_1_4) + (version >= SPIRV_1_6);
}

/* The sanitizer's messages need the lines as they stand. */
static bool is_to_be_optimised(const char *text, bool with_lines)
{
    return !with_lines && strstr(text, "\n#pragma assay_optimize");
}

static GBytes *compile_in_library(const char *text, const char *name, uint32_t version, bool with_lines, GError **error)
{
    shaderc_compile_options_t options = shaderc.compile_options_initialize();
    shaderc.compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_0 | vulkan_minor(version) << 12);
    shaderc.compile_options_set_target_spirv(options, (shaderc_spirv_version)version);
    shaderc.compile_options_set_suppress_warnings(options);
    if (is_to_be_optimised(text, with_lines))
        shaderc.compile_options_set_optimization_level(options, shaderc_optimization_level_performance);
    if (with_lines)
        shaderc.compile_options_set_generate_debug_info(options);
    shaderc_compilation_result_t result =
        shaderc.compile_into_spv(shaderc.compiler, text, strlen(text), shaderc_compute_shader, name, "main", options);
    GBytes *module = NULL;
    if (shaderc.result_get_compilation_status(result) == shaderc_compilation_status_success) {
        module = g_bytes_new(shaderc.result_get_bytes(result), shaderc.result_get_length(result));
    } else {
        g_autofree char *message = g_strdup(shaderc.result_get_error_message(result));
        error_set(error, ERROR_INPUT, "%s", g_strstrip(message));
    }
    shaderc.result_release(result);
    shaderc.compile_options_release(options);
    return module;
}

static GBytes *compile_in_program(const char *text, const char *name, uint32_t version, bool with_lines, GError **error)
{
    g_autofree char *command =
        g_strdup_printf("glslc -w -fshader-stage=compute --target-env=vulkan1.%u --target-spv=spv1.%u%s%s %s -o output",
                        vulkan_minor(version), version >> 8 & 0xFF, with_lines ? " -g" : "",
                        is_to_be_optimised(text, with_lines) ? " -O" : "", name);
    const child_request request = {.command = command, .inputs = {{name, text, strlen(text)}}, .output = "output"};
    g_auto(child_result) result = {0};
    if (!child_run(&request, &result, error)) {
        if (error && error_is(*error, ERROR_NO_DEVICE))
            g_prefix_error(error, "there is no GLSL compiler (install glslc): ");
        return NULL;
    }
    if (result.output)
        return g_steal_pointer(&result.output);
    char *count = g_strrstr(g_strstrip(result.err), "\n");
    if (count && g_str_has_suffix(count, " generated."))
        *count = '\0';
    return fail_null(error, ERROR_INPUT, "%s", *result.err ? result.err : "glslc crashed");
}

GBytes *glsl_optimise(GBytes *module)
{
    const child_request request = {
        .command = "spirv-opt --strip-debug -O --compact-ids input -o output",
        .inputs = {{"input", g_bytes_get_data(module, NULL), g_bytes_get_size(module)}},
        .output = "output",
    };
    g_auto(child_result) result = {0};
    return child_run(&request, &result, NULL) ? g_steal_pointer(&result.output) : NULL;
}

static GBytes *compile(const char *text, const char *name, uint32_t spirv_version, bool with_lines, GError **error)
{
    g_autofree char *stamp = compiler_stamp();
    g_autofree char *key =
        g_strdup_printf("assay " ASSAY_VERSION "\n%s%x%s\n%s", stamp, spirv_version, with_lines ? " -g" : "", text);
    GBytes *module = file_cache_get("spirv", key);
    if (module)
        return module;
    /* Debian 12's library has an undefined symbol and does not load, so there its program does the work. */
    if (load())
        module = compile_in_library(text, name, spirv_version, with_lines, error);
    else
        module = compile_in_program(text, name, spirv_version, with_lines, error);
    if (module)
        file_cache_put("spirv", key, g_bytes_get_data(module, NULL), g_bytes_get_size(module));
    return module;
}

GBytes *glsl_compile(const char *text, const char *name, uint32_t spirv_version, GError **error)
{
    return compile(text, name, spirv_version, false, error);
}

GBytes *glsl_compile_with_lines(const char *text, const char *name, uint32_t spirv_version, GError **error)
{
    return compile(text, name, spirv_version, true, error);
}

bool glsl_knows(const char *extension, GError **error)
{
    /* The probe compiles either way, so that either answer is cached. Its variable's name is the answer. */
    g_autofree char *probe =
        g_strdup_printf("#version 450\n#ifdef %s\nshared int extension_is_known;\n#endif\nvoid main() {}\n", extension);
    g_autoptr(GBytes) module = glsl_compile(probe, "probe", SPIRV_1_3, error);
    if (!module)
        return false;
    const char *answer = "extension_is_known";
    return memmem(g_bytes_get_data(module, NULL), g_bytes_get_size(module), answer, strlen(answer)) ||
           fail(error, ERROR_UNSUPPORTED, "this GLSL compiler lacks %s (ci/install-extras fetches a newer one)",
                extension);
}
