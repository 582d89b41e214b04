#include "model/load/source.h"

#include <string.h>

#include "model/load/tensor_view.h"

model_source source_for(model_file *model)
{
    return (model_source){
        .model = model, .settings = json_object(), .asked = json_object(), .table = table_new(), .layer = -1};
}

void source_clear(model_source *s)
{
    json_decref(s->settings);
    json_decref(s->asked);
    g_hash_table_unref(s->table);
    g_clear_error(&s->error);
}

void source_fail(model_source *s, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!s->error)
        s->error = g_error_new_valist(ERROR_DOMAIN, ERROR_INPUT, format, args);
    va_end(args);
}

static char *layer_prefix(const model_source *s, size_t layer)
{
    return g_strdup_printf("%s.%zu.", s->is_folder ? "model.layers" : "blk", layer);
}

static char *whole_name(const model_source *s, const char *name, size_t expert)
{
    g_autofree char *prefix = s->layer < 0 ? NULL : layer_prefix(s, (size_t)s->layer);
    g_autofree char *number = g_strdup_printf("%zu", expert);
    GString *whole = g_string_append(g_string_new(prefix), name);
    for (const char *const *pair = s->renames; pair && *pair; pair += 2)
        g_string_replace(whole, pair[0], pair[1], 1);
    g_string_replace(whole, "@", number, 1);
    return g_string_free(whole, false);
}

/* The first of the alternatives that the file has, or else the first. */
static char *choose_name(const model_source *s, const char *folder, const char *gguf)
{
    g_auto(GStrv) names = g_strsplit(s->is_folder ? folder : gguf, "|", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *whole = whole_name(s, *name, 0);
        if (g_hash_table_contains(s->table, whole))
            return g_strdup(*name);
    }
    return g_strdup(names[0]);
}

const table_tensor *source_peek(const model_source *s, const char *folder, const char *gguf)
{
    g_autofree char *name = choose_name(s, folder, gguf), *whole = whole_name(s, name, 0);
    return g_hash_table_lookup(s->table, whole);
}

/* The rows of `count` matrices, one below another. */
static model_tensor take(model_source *s, const tensor_spec *spec, const char *name, size_t expert, size_t count)
{
    g_autofree char *whole = whole_name(s, name, expert);
    table_tensor *found = g_hash_table_lookup(s->table, whole);
    table_shape wanted = table_shape_of(count, spec->rows, spec->cols);
    if (!found && !spec->optional)
        source_fail(s, "the tensor %s is missing", whole);
    if (found && found->foreign_type)
        source_fail(s, "the tensor %s has type %s, which is not supported", whole, found->foreign_type);
    if (found && !table_shapes_agree(found->shape, wanted)) {
        g_autofree char *has = table_shape_text(found->shape), *needs = table_shape_text(wanted);
        source_fail(s, "the tensor %s is %s, and the configuration calls for %s", whole, has, needs);
    }
    bool is_plain = found && found->all.data && ref_formats[found->all.type].block_values == 1;
    if (found && found->all.cols != spec->cols && !is_plain)
        source_fail(s, "the blocks of the tensor %s do not run along its rows", whole);
    if (!found || s->error)
        return (model_tensor){0};
    found->used = true;
    model_tensor tensor = found->all;
    tensor.rows = count * spec->rows;
    tensor.cols = spec->cols;
    tensor.name = model_keep(s->model, g_steal_pointer(&whole));
    return tensor;
}

static model_tensor invent(model_source *s, const tensor_spec *spec, const char *name, size_t index, size_t count)
{
    model_tensor tensor = s->invent(s, spec, index, count);
    tensor.name = model_keep(s->model, whole_name(s, name, index));
    return tensor;
}

model_tensor *source_stack(model_source *s, tensor_spec spec, size_t count)
{
    model_tensor *stack = MODEL_NEW(s->model, model_tensor, MAX(count, 1));
    g_autofree char *name = choose_name(s, spec.folder, spec.gguf);
    bool in_one = !s->invent && !strchr(name, '@');
    model_tensor all = in_one ? take(s, &spec, name, 0, count) : (model_tensor){0};
    for (size_t i = 0; i < count && !s->error; i++) {
        if (in_one)
            stack[i] = view_rows(s->model, all, (view_runs){.first = i * spec.rows, .count = spec.rows});
        else
            stack[i] = s->invent ? invent(s, &spec, name, i, count) : take(s, &spec, name, i, 1);
    }
    return stack;
}

model_tensor source_tensor(model_source *s, tensor_spec spec)
{
    return *source_stack(s, spec, 1);
}

model_tensor source_matrix(model_source *s, const char *folder, const char *gguf, uint64_t rows, uint64_t cols)
{
    return source_tensor(s, (tensor_spec){.folder = folder, .gguf = gguf, .rows = rows, .cols = cols});
}

static float plus_one(float value)
{
    return 1 + value;
}

model_tensor source_norm(model_source *s, const char *folder, const char *gguf, uint64_t cols)
{
    model_tensor weight =
        source_tensor(s, (tensor_spec){.folder = folder, .gguf = gguf, .rows = 1, .cols = cols, .typical = 1});
    return s->is_folder && s->norms_from_zero ? view_mapped(s->model, weight, plus_one) : weight;
}

model_tensor source_bias(model_source *s, const char *folder, const char *gguf, uint64_t cols)
{
    return source_tensor(s, (tensor_spec){.folder = folder, .gguf = gguf, .rows = 1, .cols = cols, .optional = true});
}

void source_split(model_source *s, const char *merged, uint64_t cols, const source_part *parts)
{
    if (s->is_folder || !source_peek(s, NULL, merged))
        return;
    uint64_t rows = 0, first = 0;
    for (const source_part *part = parts; part->gguf; part++)
        rows += part->rows;
    model_tensor all = source_matrix(s, NULL, merged, rows, cols);
    for (const source_part *part = parts; part->gguf && !s->error; part++) {
        g_autofree char *name = whole_name(s, part->gguf, 0);
        table_tensor tensor = {.all = view_rows(s->model, all, (view_runs){.first = first, .count = part->rows}),
                               .shape = table_shape_of(1, part->rows, cols)};
        table_add(s->table, name, tensor, &s->error);
        first += part->rows;
    }
}

void source_leave_out(model_source *s, const char *prefix)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, s->table);
    for (void *name, *tensor; g_hash_table_iter_next(&iterator, &name, &tensor);)
        ((table_tensor *)tensor)->used |= g_str_has_prefix(name, prefix);
}

void source_leave_out_layers(model_source *s, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *prefix = layer_prefix(s, s->model->config.n_layers + i);
        source_leave_out(s, prefix);
    }
}

void source_check_all_used(model_source *s, const char *architecture)
{
    g_autoptr(GPtrArray) names = table_names(s->table);
    for (size_t i = 0; i < names->len && !s->error; i++) {
        const char *name = names->pdata[i];
        const table_tensor *tensor = g_hash_table_lookup(s->table, name);
        /* Old converters kept RoPE's frequencies, which follow from the configuration. */
        bool derived = g_str_has_suffix(name, ".rotary_emb.inv_freq") || g_str_has_suffix(name, ".attn_rot_embd");
        if (!tensor->used && !derived)
            source_fail(s, "the tensor %s has no place in a %s model of this configuration", name, architecture);
    }
}
