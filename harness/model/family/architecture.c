#include "model/family/architecture.h"

#include "config.h"
#include "model/load/settings.h"

#define DECLARE(name) extern const model_architecture architecture_##name;
ASSAY_ARCHITECTURES(DECLARE)

const model_architecture *const *architecture_all(void)
{
#define ENTRY(name) &architecture_##name,
    static const model_architecture *const all[] = {ASSAY_ARCHITECTURES(ENTRY) NULL};
    return all;
}

static const model_architecture *find(const model_source *s, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const model_architecture *const *a = architecture_all(); *a; a++) {
        const char *names[] = {s->is_folder ? (*a)->name : (*a)->gguf_name, s->is_folder ? (*a)->outer_name : NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i]; i++) {
            if (g_str_equal(name, names[i]))
                return *a;
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", names[i]);
        }
    }
    if (s->model->for_shapes)
        return &architecture_unknown;
    return fail_null(error, ERROR_INPUT,
                     "the architecture '%s' is not supported (only %s); `assay check --model` and "
                     "`assay bench --model --op` still take the shapes of its matrices",
                     name, known->str);
}

bool architecture_choose(model_source *s, const char *name, GError **error)
{
    s->model->architecture = find(s, name, error);
    s->scope = name;
    s->only_matrices = s->model->architecture == &architecture_unknown;
    return s->model->architecture != NULL;
}

bool architecture_read(model_source *s, GError **error)
{
    const model_architecture *architecture = s->model->architecture;
    settings_add_defaults(s, architecture->defaults);
    architecture->read(s);
    if (!s->only_matrices) {
        settings_check_unread(s);
        source_check_all_used(s, architecture->name);
    }
    return !s->error || fail(error, ERROR_INPUT, "%s", s->error->message);
}
