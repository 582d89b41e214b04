#include "model/setup.h"

#include "base/file.h"
#include "base/text.h"
#include "model/precheck.h"
#include "op/shape.h"

static const char DEFAULT_REPRO[] = "assay-repro";

void model_setup_unload(model_setup *m)
{
    g_clear_pointer(&m->session, model_session_free);
    g_clear_pointer(&m->launcher, launcher_free);
    g_clear_pointer(&m->searched_weights, g_hash_table_unref);
}

void model_setup_clear(model_setup *m)
{
    model_setup_unload(m);
    model_plan_free(m->plan);
    tuning_free(m->tuning);
    g_clear_pointer(&m->uses, g_array_unref);
    g_clear_pointer(&m->replacements, g_ptr_array_unref);
    g_clear_pointer(&m->by_spec, g_ptr_array_unref);
    g_free(m->devices);
    tokenizer_free(m->tokenizer);
    model_file_close(m->file);
}

static bool find_kernels(model_setup *m, GError **error)
{
    m->by_spec = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    m->replacements = g_ptr_array_new();
    for (char **spec = m->options.kernels; spec && *spec; spec++) {
        GPtrArray *found = kernel_find(*spec, NULL, error);
        if (!found)
            return false;
        g_ptr_array_add(m->by_spec, found);
        g_ptr_array_extend(m->replacements, found, NULL, NULL);
        if (kernel_prepares(found->pdata[0]))
            return fail(error, ERROR_UNSUPPORTED,
                        "%s has views of its weights, or passes that prepare them, and a model cannot keep those: "
                        "`assay check --model` judges it at the model's shapes",
                        *spec);
    }
    return true;
}

/* Whether each --kernel means some kernel that the device runs. */
static bool runs_all(const model_setup *m, const dev_info *device, GError **error)
{
    for (size_t s = 0; s < m->by_spec->len; s++) {
        const GPtrArray *found = m->by_spec->pdata[s];
        const kernel *nearest = found->pdata[0];
        for (size_t i = 1; i < found->len && !kernel_runs_on(nearest, device, NULL); i++)
            if (kernel_speaks(found->pdata[i], device->api))
                nearest = found->pdata[i];
        if (!kernel_runs_on(nearest, device, error)) {
            g_prefix_error(error, "%s cannot run on %s: ", m->options.kernels[s], device->id);
            return false;
        }
    }
    return true;
}

/* With no device named, the best one that runs the user's kernels. */
static bool choose_device(model_setup *m, GError **error)
{
    bool search = !m->options.device && m->by_spec->len;
    m->devices = search ? devices_choose(NULL, error) : devices_choose_one(m->options.device, error);
    if (!m->devices || !devices_restrict(m->devices, m->options.limits, m->out, error))
        return false;
    if (m->devices->cpu)
        return !(m->by_spec->len || m->options.verify) ||
               fail(error, ERROR_INPUT, "%s needs a device: cpu is the oracle, which runs no kernel",
                    m->options.verify ? "--verify" : "--kernel");
    m->info = m->devices->devices;
    for (const dev_info *d = m->info + 1; d < m->devices->devices + m->devices->count; d++)
        if (runs_all(m, d, NULL) && (d->kind > m->info->kind || !runs_all(m, m->info, NULL)))
            m->info = d;
    return runs_all(m, m->info, error);
}

static bool open_files(model_setup *m, GError **error)
{
    const model_setup_options *options = &m->options;
    m->file = (options->for_shapes ? model_file_open_for_shapes : model_file_open)(options->path, error);
    if (!m->file)
        return false;
    if (m->file->note)
        report(m->out, REPORT_NOTE, "%s", m->file->note);
    if (options->for_shapes)
        return true;
    m->tokenizer = model_file_tokenizer(m->file, options->tokenizer, error);
    return m->tokenizer != NULL;
}

bool model_setup_open(model_setup *m, const model_setup_options *options, const reporter *out, GError **error)
{
    m->options = *options;
    m->out = out;
    m->uses = g_array_new(false, false, sizeof(model_use));
    if (!find_kernels(m, error))
        return false;
    int64_t from = 0;
    if (options->verify_from && !text_integer("--verify-from", options->verify_from, 0, INT32_MAX, &from, error))
        return false;
    m->verify_from = (size_t)from;
    m->options.verify |= options->verify_from != NULL;
    if (options->repro && !m->options.verify)
        return fail(error, ERROR_INPUT, "--repro saves what --verify finds, and needs it");
    if (!open_files(m, error) || !choose_device(m, error))
        return false;
    return !options->dump || file_make_folder(options->dump, error);
}

static const kernel *ask_tuning(void *stored, const op_shape *shape, const kernel *like)
{
    return tuning_best(stored, shape, like);
}

static bool replaces_argmax(const model_setup *m)
{
    for (size_t i = 0; i < m->replacements->len; i++)
        if (g_str_equal(((const kernel *)m->replacements->pdata[i])->contract.op->name, "argmax"))
            return true;
    return false;
}

/* A default cache of f16 would go round a kernel that knows only f32. */
static model_cache choose_cache(const model_setup *m)
{
    for (size_t i = 0; m->options.cache == MODEL_CACHE_DEFAULT && i < m->replacements->len; i++) {
        const op_contract *contract = &((const kernel *)m->replacements->pdata[i])->contract;
        int type = op_find_variable(contract->op, "kv_type", NULL);
        if (type >= 0 && !(op_contract_variables(contract) >> type & 1))
            return MODEL_CACHE_F32;
    }
    return m->options.cache;
}

bool model_setup_plan(model_setup *m, size_t context, size_t at_once, GError **error)
{
    if (m->info && !m->options.untuned)
        m->tuning = tuning_load(m->info);
    m->options.batch = MIN(m->options.batch ? m->options.batch : MODEL_BATCH, at_once);
    m->checked_argmax = !replaces_argmax(m);
    const model_options options = {
        .quantize = m->options.quantize,
        .cache = choose_cache(m),
        .activations = m->options.activations,
        .overlap = m->options.overlap,
        .context = context,
        .past_context = m->options.past_context,
        .batch = m->options.batch,
        .checked_argmax = m->checked_argmax,
        .dumped = m->options.dump != NULL,
        .replacements = m->replacements,
        .tuned = m->tuning ? ask_tuning : NULL,
        .tuned_context = m->tuning,
    };
    m->plan = model_plan_new(m->file, m->info, &options, error);
    return m->plan != NULL;
}

/* For a kernel that never names some of a shape's variables: what to add to its manifest. Else empty. */
static char *advise(const kernel *k, const op_shape *shape)
{
    uint64_t unnamed = shape->given & ~op_contract_variables(&k->contract);
    if (!unnamed)
        return g_strdup("");
    GString *text = g_string_new("; once its source is right for that shape, add this line to the manifest: handles =");
    for (; unnamed; unnamed &= unnamed - 1)
        g_string_append_printf(text, " %s%s", op_variable_name(shape->op, __builtin_ctzll(unnamed)),
                               unnamed & (unnamed - 1) ? "," : "");
    return g_string_free(text, false);
}

/* Gives the reason at the first node that has the kernel's op. */
static bool explain_unused(const model_setup *m, const char *spec, const GPtrArray *found, GError **error)
{
    for (size_t u = 0; u < m->uses->len; u++)
        for (size_t i = 0; i < found->len; i++) {
            const model_use *use = &g_array_index(m->uses, model_use, u);
            const kernel *k = found->pdata[i];
            g_autoptr(GError) cause = NULL;
            if (k->contract.op != use->shape.op || !kernel_runs_on(k, m->info, NULL))
                continue;
            if (!kernel_fits(k, m->info, &use->shape, 0, &cause) && error_is(cause, ERROR_INPUT))
                return fail(error, ERROR_INPUT, "%s", cause->message);
            g_autofree char *shape = op_shape_text(&use->shape, ','), *advice = advise(k, &use->shape);
            const char *otherwise =
                use->replaced ? "an earlier --kernel has it" : "other nodes need the weights in another layout";
            return fail(error, ERROR_UNSUPPORTED, "%s takes no node of %s: at '%s' (%s), %s%s", spec, m->file->name,
                        use->name, shape, cause ? cause->message : otherwise, advice);
        }
    const op_def *op = ((const kernel *)found->pdata[0])->contract.op;
    return fail(error, ERROR_UNSUPPORTED, "%s takes no node of %s: this run has no %s%s", spec, m->file->name, op->name,
                g_str_equal(op->name, "gemv_q4_0") ? " (--quantize q4_0 gives it some)" : "");
}

static bool all_are_used(const model_setup *m, GError **error)
{
    for (size_t s = 0; s < m->by_spec->len; s++) {
        bool used = false;
        for (size_t u = 0; u < m->uses->len; u++)
            used |= g_ptr_array_find(m->by_spec->pdata[s], g_array_index(m->uses, model_use, u).kernel, NULL);
        if (!used)
            return explain_unused(m, m->options.kernels[s], m->by_spec->pdata[s], error);
    }
    return true;
}

static void introduce(const model_setup *m)
{
    const model_summary *s = model_plan_summary(m->plan);
    report(m->out, REPORT_NOTE, "%s on %s (%s): %s weights, %s cache, %s activations%s", m->file->name,
           m->info ? m->info->id : "cpu", m->info ? m->info->name : "the oracle", ref_type_names[s->weights],
           ref_type_names[s->cache], s->activations, s->overlaps ? ", overlapping dispatches" : "");
    if (s->context_limit)
        report(m->out, REPORT_NOTE, "the context is limited to %zu positions, %s", s->context, s->context_limit);
    if (tokenizer_is_bytes(m->tokenizer))
        report(m->out, REPORT_NOTE, "the model has no vocabulary, so tokens stand for bytes");
    for (size_t i = 0; tokenizer_note(m->tokenizer, i); i++)
        report(m->out, REPORT_NOTE, "%s", tokenizer_note(m->tokenizer, i));
}

static bool checks_kernels(const model_setup *m)
{
    return m->info && !m->options.verify && !m->options.no_check;
}

bool model_setup_admit(model_setup *m, GError **error)
{
    if (!all_are_used(m, error) || !model_plan_fits(m->plan, 0, error))
        return false;
    size_t context = model_plan_summary(m->plan)->context;
    if (m->verify_from >= context)
        return fail(error, ERROR_INPUT, "--verify-from %zu is past this run's last position, %zu", m->verify_from,
                    context - 1);
    introduce(m);
    if (!checks_kernels(m))
        return true;
    report(m->out, REPORT_PROGRESS, "checking the kernels");
    return model_check_replacements(m->info, m->uses, m->out, error);
}

bool model_setup_load(model_setup *m, GError **error)
{
    if (m->info) {
        m->launcher = launcher_open(m->info, error);
        if (!m->launcher)
            return false;
    }
    if (checks_kernels(m) && !model_check_builtins(m->launcher, m->uses, m->out, error))
        return false;
    report(m->out, REPORT_PROGRESS, "loading %s", text_bytes((double)model_plan_summary(m->plan)->weight_bytes).text);
    m->verifier =
        (model_verifier){.launcher = m->launcher, .repro = m->options.repro ? m->options.repro : DEFAULT_REPRO};
    m->searched_weights = g_hash_table_new(NULL, NULL);
    m->session = model_session_new(m->plan, m->launcher, error);
    return m->session != NULL;
}

void model_setup_note_barriers(model_setup *m)
{
    const char *failure = model_plan_summary(m->plan)->overlap_failure;
    if (!failure || m->told_of_barriers)
        return;
    m->told_of_barriers = true;
    report(m->out, REPORT_NOTE, "dispatches no longer overlap, since %s; that token ran again with barriers", failure);
}
