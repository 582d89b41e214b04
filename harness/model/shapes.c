#include "model/shapes.h"

#include "model/plan.h"

static bool list_shapes(check_group *group, const model_file *file, const dev_info *device, GError **error)
{
    g_autoptr(model_plan) plan = model_plan_new(file, device, &(model_options){0}, error);
    if (!plan)
        return false;
    size_t context = model_plan_summary(plan)->context;
    const model_request requests[] = {
        {.n_tokens = 1, .pos = MIN(context, 1024) - 1, .output = MODEL_ARGMAX},
        {.n_tokens = MIN(context, 5), .output = MODEL_LOGITS},
    };
    g_autoptr(GArray) uses = g_array_new(false, true, sizeof(model_use));
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        if (!model_plan_uses(plan, &requests[i], uses, error))
            return false;
    for (guint i = 0; i < uses->len; i++)
        check_group_add_shape(group, &g_array_index(uses, model_use, i).shape);
    return true;
}

check_suite *model_suite(const char *path, const device_set *devices, const reporter *out, GError **error)
{
    g_autoptr(model_file) file = model_file_open_for_shapes(path, error);
    if (!file)
        return NULL;
    if (file->note)
        report(out, REPORT_NOTE, "%s", file->note);
    g_autoptr(check_suite) suite = check_suite_new();
    check_group *group = check_suite_add(suite);
    group->as_listed = true;
    for (size_t d = 0; d < devices->count; d++)
        if (!list_shapes(group, file, &devices->devices[d], error))
            return NULL;
    if (devices->cpu && !list_shapes(group, file, NULL, error))
        return NULL;
    return g_steal_pointer(&suite);
}
