#include "cli/select.h"

GPtrArray *cli_select_kernels(char **specs, const GPtrArray *ops, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    for (; specs && *specs; specs++) {
        g_autoptr(GPtrArray) found = kernel_find(*specs, ops->len == 1 ? ops->pdata[0] : NULL, error);
        if (!found)
            return NULL;
        guint before = kernels->len;
        for (guint i = 0; i < found->len; i++) {
            const kernel *k = found->pdata[i];
            if (ops->len == 0 || g_ptr_array_find((GPtrArray *)ops, k->contract.op, NULL))
                g_ptr_array_add(kernels, kernel_copy(k));
        }
        if (kernels->len == before)
            return fail_null(error, ERROR_INPUT, "%s is no kernel of an op that --op names", *specs);
    }
    return g_steal_pointer(&kernels);
}
