/* Reads the arguments of an OpenCL kernel from its text. */
#include <string.h>

#include "kernel/reflect.h"
#include "kernel/scan.h"

#define KERNEL_WORD "\\b(__)?kernel\\b"

static bool lacks_entry(const program_request *r, const scan *s, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    SCAN_EACH(item, s) {
        if (item->function && scan_matches(item->head, KERNEL_WORD))
            g_ptr_array_add(entries, item->function);
    }
    g_ptr_array_add(entries, NULL);
    return shader_lacks_entry(r, (const char *const *)entries->pdata, error);
}

/* Whether a kernel of that name could come of macros, or of text that was not understood. */
static bool may_hide(const scan *s, const char *entry)
{
    SCAN_EACH(item, s) {
        if (scan_mentions(item->head, entry) && scan_matches(item->head, KERNEL_WORD))
            return true;
    }
    return s->broken || scan_matches(s->aside, KERNEL_WORD "|##") || scan_mentions(s->aside, entry);
}

static void read_required_size(const scan *s, shader_interface *shader)
{
    g_autofree char *list = scan_capture(s->entry->head, "reqd_work_group_size\\s*\\(([^()]*)\\)");
    g_auto(GStrv) sizes = expr_split(list ? list : "", ",");
    for (int d = 0; d < 3 && sizes[d]; d++)
        shader->local[d] = MAX(scan_number(s, sizes[d]), 0);
}

static bool read_pointer(const char *argument, const char *name, size_t position, shader_interface *shader,
                         GError **error)
{
    g_autofree char *target = g_strndup(argument, strcspn(argument, "*"));
    if (scan_matches(target, "\\b(__)?local\\b"))
        return fail(error, ERROR_INPUT,
                    "%s is a __local argument, which a manifest cannot size: declare it in the kernel", name);
    if (shader->push.block.words)
        return fail(error, ERROR_INPUT, "the pointer %s follows a scalar, but the params must come last", name);
    if (position >= DEV_MAX_BINDINGS)
        return shader_unbindable(name, error);
    shader_binding *found = &shader->bindings[position];
    bool constant = scan_matches(target, "\\b(__)?constant\\b");
    *found = (shader_binding){.kind = constant || scan_mentions(target, "const") ? DEV_SLOT_READ : DEV_SLOT_WRITE,
                              .constant = constant,
                              .block.open = true};
    g_strlcpy(found->name, name, sizeof found->name);
    return true;
}

static bool read_arguments(const scan *s, shader_interface *shader, GError **error)
{
    g_autofree char *bare = scan_replace(s->entry->head, "__attribute__\\s*" SCAN_PARENTHESES, " ");
    g_autofree char *list = scan_capture(bare, "^[^(]*\\(([\\w\\s,*]*)\\)\\s*$");
    g_auto(GStrv) arguments = expr_split(list ? list : "", ",");
    shader->partial = !list;
    for (size_t i = 0; arguments[i] && !shader->partial; i++) {
        g_auto(GStrv) parts = scan_groups(arguments[i], "^(?:const\\s+)?(.*[\\s*])(\\w+)$");
        if (parts && strchr(parts[1], '*')) {
            if (!read_pointer(arguments[i], parts[2], i, shader, error))
                return false;
            shader->bindings[i].used = scan_mentions(s->entry->body, parts[2]);
        } else if (parts && scan_matches(parts[1], "^(float|u?int|unsigned(\\s+int)?)\\s+(const\\s+)?$")) {
            shader_block_add(&shader->push.block, 1, 1, *parts[1] == 'f');
        } else if (parts &&
                   scan_matches(parts[1], "\\b(u?(long|short|char)|double|half|size_t|(u?int|float)\\d+)\\b")) {
            return fail(error, ERROR_INPUT, "the argument '%s' is not an int, a uint or a float, as each param is",
                        arguments[i]);
        } else { /* a macro or a type of the source's own */
            *shader = (shader_interface){.partial = true};
        }
    }
    shader->push.used = !shader->partial;
    return true;
}

bool reflect_opencl(const program_request *request, const char *text, shader_interface *shader, GError **error)
{
    const char *entry = request->pass->entry;
    g_autoptr(scan) s = scan_new(text, KERNEL_OPENCL_C, entry);
    if (!s->entry) {
        shader->partial = true;
        return may_hide(s, entry) || lacks_entry(request, s, error);
    }
    if (!read_arguments(s, shader, error))
        return shader_blame(request, error);
    read_required_size(s, shader);
    return true;
}
