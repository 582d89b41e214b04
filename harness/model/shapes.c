#include "model/shapes.h"

#include "model/plan.h"

bool model_list_shapes(check_group *group, const model_file *file, const dev_info *device, GError **error)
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
