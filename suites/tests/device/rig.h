/* What the tests of the device table share. All that these make lasts until rig_close(). */
#pragma once

#include "device/device.h"
#include "support.h"

/* The API's first device, with Vulkan's validation on. */
dev_device *rig_open(int api);

/* Frees everything, and fails the test if a driver has written to standard output. */
void rig_close(void);

dev_span rig_buffer(dev_device *device, size_t words, dev_memory memory);

/* A buffer whose word i is i. */
dev_span rig_counting(dev_device *device, size_t words);
const uint32_t *rig_read(dev_span span);

static inline dev_span rig_part(dev_span span, size_t first_word, size_t words)
{
    return (dev_span){span.buffer, span.offset + 4 * first_word, 4 * words};
}

/* So many params of 32 bits. */
dev_params rig_words(size_t count);

/* The command with these 32-bit words as its params. */
dev_command rig_with_params(dev_command command, const void *bytes, size_t size);
#define RIG_WITH_WORDS(command, ...)                                                                                   \
    rig_with_params(command, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

/* `program` with its code: text as it is, or for SPIR-V the GLSL that follows a #version line. */
dev_program rig_program(dev_program program, dev_code code, const char *text);
dev_pipeline *rig_pipeline(dev_device *device, dev_program program);

/* y[i] = x[i] * scale + x[(i + 1) % n] for i < n, in workgroups of RIG_LOCAL. Slots: x, y, and then the params (n,
 * scale) as `params` says; DEV_SLOT_UNUSED passes them inline. */
enum { RIG_LOCAL = 32 };
dev_program rig_mix(const dev_device *device, dev_slot params);
dev_command rig_mix_command(dev_pipeline *pipeline, dev_span x, dev_span y, uint32_t scale);
void rig_mix_on_host(uint32_t *words, size_t n, uint32_t scale);

dev_list *rig_list(dev_device *device, const dev_command *commands, size_t count, bool time_each);
void rig_run(dev_list *list);

/* Fails the test unless `call`, which passes `&error`, fails with this code and a message that holds `part`. */
#define ASSERT_REFUSED(call, code, part)                                                                               \
    do {                                                                                                               \
        g_autoptr(GError) error = NULL;                                                                                \
        ck_assert_msg(!(call), "%s succeeded", #call);                                                                 \
        ck_assert_msg(error_is(error, code), "%s: not %s: %.2000s", #call, #code,                                      \
                      error ? error->message : "no error");                                                            \
        ASSERT_CONTAINS(error->message, part);                                                                         \
    } while (0)
