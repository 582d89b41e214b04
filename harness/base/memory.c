#include "base/memory.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* Smaller requests are not worth a look at /proc. */
static const double ALWAYS_AVAILABLE = 64 << 20;

static uint64_t number_after(const char *path, const char *label, uint64_t unit)
{
    g_autofree char *text = file_read(path, NULL, NULL);
    const char *at = text ? strstr(text, label) : NULL;
    uint64_t number = at ? g_ascii_strtoull(at + strlen(label), NULL, 10) : 0;
    return number ? number * unit : UINT64_MAX;
}

uint64_t memory_available(void)
{
    uint64_t machine = number_after("/proc/meminfo", "MemAvailable:", 1024);
    uint64_t group = number_after("/sys/fs/cgroup/memory.max", "", 1);
    return MIN(machine, group);
}

bool memory_suffices(double bytes, const char *what, GError **error)
{
    if (bytes <= ALWAYS_AVAILABLE || bytes <= (double)memory_available())
        return true;
    return fail(error, ERROR_UNSUPPORTED, "%s needs %s of host memory, and %s is available", what,
                text_bytes(bytes).text, text_bytes((double)memory_available()).text);
}

void *memory_new(uint64_t count, size_t size, const char *what, GError **error)
{
    double bytes = (double)count * (double)size;
    if (!memory_suffices(bytes, what, error))
        return NULL;
    void *memory = g_try_malloc0_n(MAX(count, 1), size);
    if (!memory)
        error_set(error, ERROR_UNSUPPORTED, "%s needs %s of host memory, which was refused", what,
                  text_bytes(bytes).text);
    return memory;
}
