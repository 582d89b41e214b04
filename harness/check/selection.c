#include "check/selection.h"

#include <string.h>

#include "judge/kernel_subject.h"
#include "judge/oracle_subject.h"

bool selection_has_op(const kernel_selection *selection, const op_def *op)
{
    return selection->ops->len == 0 || g_ptr_array_find(selection->ops, op, NULL);
}

static bool may_run(const kernel_selection *selection, const GArray *cases, const op_def *op)
{
    bool has_case = !cases;
    for (guint i = 0; !has_case && i < cases->len; i++)
        has_case = g_array_index(cases, op_case, i).shape.op == op;
    return has_case && selection_has_op(selection, op);
}

/* False if the spec means no kernel of an op that has a case. */
static bool add_for_cases(kernel_selection *selection, const char *spec, const GArray *cases)
{
    guint before = selection->kernels->len;
    for (const op_def *const *op = op_all(); *op; op++) {
        GPtrArray *found = may_run(selection, cases, *op) ? kernel_find(spec, *op, NULL) : NULL;
        if (found)
            g_ptr_array_extend_and_steal(selection->kernels, found);
    }
    return selection->kernels->len > before;
}

static bool add_named(kernel_selection *selection, const char *spec, const GArray *cases, GError **error)
{
    if (cases && add_for_cases(selection, spec, cases))
        return true;
    const GPtrArray *ops = selection->ops;
    g_autoptr(GPtrArray) found = kernel_find(spec, ops->len == 1 ? ops->pdata[0] : NULL, error);
    if (!found)
        return false;
    guint before = selection->kernels->len;
    for (guint i = 0; i < found->len; i++) {
        const kernel *k = found->pdata[i];
        if (selection_has_op(selection, k->contract.op))
            g_ptr_array_add(selection->kernels, kernel_copy(k));
    }
    return selection->kernels->len > before ||
           fail(error, ERROR_INPUT, "%s is no kernel of an op that --op names", spec);
}

bool selection_read(kernel_selection *selection, char **ops, char **kernels, const GArray *cases, GError **error)
{
    *selection = (kernel_selection){
        .ops = op_find_all(ops, error),
        .kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free),
        .chosen = g_ptr_array_new(),
    };
    if (!selection->ops)
        return false;
    for (char **spec = kernels; spec && *spec; spec++)
        if (!add_named(selection, *spec, cases, error))
            return false;
    for (const op_def *const *op = op_all(); *op; op++) {
        if (!may_run(selection, cases, *op))
            continue;
        const GPtrArray *candidates = selection->kernels->len ? selection->kernels : kernel_builtins(*op);
        for (guint i = 0; i < candidates->len; i++)
            if (((const kernel *)candidates->pdata[i])->contract.op == *op)
                g_ptr_array_add(selection->chosen, candidates->pdata[i]);
    }
    return true;
}

void selection_clear(kernel_selection *selection)
{
    g_clear_pointer(&selection->ops, g_ptr_array_unref);
    g_clear_pointer(&selection->kernels, g_ptr_array_unref);
    g_clear_pointer(&selection->chosen, g_ptr_array_unref);
}

static bool is_called(const test_subject *s, const char *name)
{
    size_t length = strlen(name);
    return strncmp(s->name, name, length) == 0 && (!s->name[length] || s->name[length] == '.');
}

static bool is_among(const test_subject *s, char **names)
{
    for (char **name = names; *name; name++)
        if (is_called(s, *name))
            return true;
    return false;
}

/* NULL stands for any op, or any name. */
static bool has_subject(const GArray *subjects, const op_def *op, const char *name)
{
    for (guint i = 0; i < subjects->len; i++) {
        const test_subject *s = &g_array_index(subjects, test_subject, i);
        if ((!op || s->contract->op == op) && (!name || is_called(s, name)))
            return true;
    }
    return false;
}

GArray *selection_narrow(const GArray *subjects, char **ops, char **kernels, GError **error)
{
    g_autoptr(GPtrArray) named = op_find_all(ops, error);
    if (!named)
        return NULL;
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(test_subject));
    for (guint i = 0; i < subjects->len; i++) {
        const test_subject *s = &g_array_index(subjects, test_subject, i);
        if ((!named->len || g_ptr_array_find(named, s->contract->op, NULL)) && (!kernels || is_among(s, kernels)))
            g_array_append_val(left, *s);
    }
    for (char **name = kernels; name && *name; name++)
        if (!has_subject(left, NULL, *name))
            return fail_null(error, ERROR_INPUT, "there is no kernel %s%s", *name, ops ? " of such an op" : "");
    for (guint i = 0; i < named->len; i++) {
        const op_def *op = named->pdata[i];
        if (!has_subject(left, op, NULL))
            return fail_null(error, ERROR_NO_DEVICE, "nothing to run: there is no kernel for %s", op->name);
    }
    return g_steal_pointer(&left);
}

bool selection_meets_a_device(const kernel *k, const device_set *devices)
{
    for (size_t d = 0; d < devices->count; d++)
        if (kernel_speaks(k, devices->devices[d].api))
            return true;
    return false;
}

GArray *selection_subjects(const kernel_selection *selection, const device_set *devices, GError **error)
{
    for (guint i = 0; i < selection->kernels->len; i++) {
        const kernel *k = selection->kernels->pdata[i];
        if (!k->builtin && !selection_meets_a_device(k, devices))
            return fail_null(error, ERROR_NO_DEVICE, "none of the devices takes the language of %s", k->spec);
    }
    GArray *subjects = g_array_new(false, false, sizeof(test_subject));
    for (const dev_info *device = devices->devices; device < devices->devices + devices->count; device++)
        for (guint i = 0; i < selection->chosen->len; i++) {
            test_subject s = subject_of_kernel(selection->chosen->pdata[i], device);
            if (kernel_speaks(s.kernel, device->api))
                g_array_append_val(subjects, s);
        }
    for (const op_def *const *op = op_all(); devices->cpu && !selection->kernels->len && *op; op++) {
        test_subject s = subject_of_oracle(*op);
        if (selection_has_op(selection, *op))
            g_array_append_val(subjects, s);
    }
    return subjects;
}
