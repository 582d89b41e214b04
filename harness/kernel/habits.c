#include "kernel/habits.h"

#include <string.h>

#include "base/embedded.h"
#include "device/spirv.h"
#include "kernel/glsl.h"
#include "kernel/language.h"

uint32_t habits_hoped_for(const kernel *k, const dev_info *device)
{
    for (guint i = 0; k->language == &language_glsl && i < k->files->len; i++) {
        size_t size = 0;
        const char *text = g_bytes_get_data(g_array_index(k->files, kernel_file, i).contents, &size);
        if (size && memmem(text, size, HABITS_PREFIX, strlen(HABITS_PREFIX)))
            return DEV_ALL_HABITS & ~device->withheld_habits;
    }
    return 0;
}

static dev_pipeline *compile(dev_device *device, GError **error)
{
    g_autofree char *text =
        g_strdup_printf("#version 450\n#define HAS_F16 %d\n%s", (dev_describe(device)->features & DEV_F16) != 0,
                        embedded_find("kernels/common/habits.comp")->data);
    g_autoptr(GBytes) module = glsl_compile(text, "habits.comp", SPIRV_1_0, error);
    if (!module)
        return NULL;
    const dev_program program = {.name = "habits",
                                 .code = DEV_CODE_SPIRV,
                                 .data = g_bytes_get_data(module, NULL),
                                 .size = g_bytes_get_size(module),
                                 .slots = {DEV_SLOT_WRITE},
                                 .n_slots = 1};
    return dev_pipeline_new(device, &program, error);
}

bool habits_probe(dev_device *device, uint32_t *habits, GError **error)
{
    *habits = 0;
    if (dev_describe(device)->compiles_only)
        return true;
    uint32_t words[4] = {0};
    g_autoptr(dev_pipeline) pipeline = compile(device, error);
    g_autoptr(dev_buffer) buffer = pipeline ? dev_buffer_new_from(device, words, sizeof words, error) : NULL;
    if (!buffer)
        return false;
    const dev_span span = {.buffer = buffer, .bytes = sizeof words};
    const dev_command command = {.pipeline = pipeline, .spans = {span}, .groups = {1, 1, 1}};
    g_autoptr(dev_list) list = dev_list_new(device, &command, 1, false, error);
    if (!list || !dev_list_run(list, NULL, error) || !dev_read(span, words, error))
        return false;
    *habits = words[0] & DEV_ALL_HABITS;
    return true;
}
