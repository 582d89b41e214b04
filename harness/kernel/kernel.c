/* A kernel's life and identity. */
#include "kernel/kernel.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kernel/expanded.h"
#include "kernel/language.h"
#include "kernel/manifest_read.h"
#include "kernel/portable.h"
#include "kernel/source.h"

/* A setting without what is only a way of writing it: letter case, spaces and quotes. */
static char *describe_setting(size_t pass_number, const char *key, const char *value)
{
    static const char *const ignore_case[] = {"op",     "bindings", "requires",      "suits",  "rounds",
                                              "layout", "zeroed",   "deterministic", "waives", NULL};
    bool any_case = g_strv_contains(ignore_case, key);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu %s=", pass_number, key);
    for (const char *at = value; *at; at++)
        if (!g_ascii_isspace(*at) && *at != '"' && *at != '\'' && (*at != ',' || at[1]))
            g_string_append_c(text, any_case ? g_ascii_tolower(*at) : *at);
    return g_string_free(text, false);
}

static void hash_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void hash_manifest(GChecksum *sum, const kernel_manifest *manifest, const char *op_digest)
{
    static const char *const only_names[] = {"name", "source", "prelude", "include_dirs", NULL};
    GSList *settings = NULL;
    for (size_t s = 0, passes = 0; s < manifest->sections->len; s++) {
        const ini_section *section = ini_section_at(manifest->sections, s);
        bool is_pass = g_str_has_prefix(section->name, "pass");
        passes += is_pass;
        if (is_pass && manifest->passes[passes - 1].members) /* its name says which [params NAME] is its own */
            settings = g_slist_prepend(settings, describe_setting(passes, "pass", section->name));
        for (size_t i = 0; i < section->entries->len; i++) {
            const ini_entry *entry = ini_entry_at(section, i);
            if (ini_is_params(section)) {
                g_autofree char *member = g_strdup_printf("[%s] %s", section->name, entry->key);
                settings = g_slist_prepend(settings, describe_setting(0, member, entry->value));
                continue;
            }
            g_autofree char *key = g_ascii_strdown(entry->key, -1);
            const char *value = op_digest && g_str_equal(key, "op") ? op_digest : entry->value;
            if (!g_strv_contains(only_names, key))
                settings = g_slist_prepend(settings, describe_setting(is_pass ? passes : 0, key, value));
        }
    }
    settings = g_slist_sort(settings, (GCompareFunc)strcmp);
    for (const GSList *setting = settings; setting; setting = setting->next)
        hash_text(sum, setting->data);
    g_slist_free_full(settings, g_free);
}

/* Names of files stay out of it, so that an exported kernel keeps its hash. */
static void hash_source(GChecksum *sum, const kernel *k, size_t source)
{
    if (k->language->is_binary) {
        size_t size = 0;
        const guchar *data = g_bytes_get_data(g_array_index(k->files, kernel_file, source).contents, &size);
        g_checksum_update(sum, data, (gssize)size);
        return;
    }
    g_autofree char *text = expanded_text(k, source, NULL);
    hash_text(sum, text);
}

static void renew_identity(kernel *k)
{
    g_autoptr(GString) settings = g_string_new(NULL);
    for (size_t i = 0; i < k->tunables->len; i++) {
        const kernel_tunable *tunable = &g_array_index(k->tunables, kernel_tunable, i);
        if (tunable->value != g_array_index(tunable->choices, int64_t, 0))
            g_string_append_printf(settings, ":%s=%" PRId64, tunable->name, tunable->value);
    }
    if (k->overlaps)
        g_string_append(settings, ":overlap=1");
    if (k->subgroup_size != k->manifest->subgroup_size)
        g_string_append_printf(settings, ":subgroup_size=%u", k->subgroup_size);
    g_free(k->name);
    g_free(k->spec);
    k->name = g_strconcat(k->manifest->name, settings->str, NULL);
    k->spec = g_strconcat(k->builtin ? k->manifest->name : k->manifest->path, settings->str, NULL);

    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_manifest(sum, k->manifest, k->contract.op->digest);
    hash_text(sum, settings->str);
    for (size_t i = 0; i < k->manifest->n_passes; i++)
        hash_source(sum, k, k->manifest->passes[i].source);
    g_strlcpy(k->hash, g_checksum_get_string(sum), sizeof k->hash);
}

/* One with only its path and the name that follows from that. */
static kernel_manifest *manifest_new(const char *path)
{
    kernel_manifest *manifest = g_atomic_rc_box_new0(kernel_manifest);
    manifest->memory = g_ptr_array_new_with_free_func(g_free);
    manifest->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    manifest->places = g_ptr_array_new_with_free_func(g_free);
    manifest->include_dirs = g_ptr_array_new_with_free_func(g_free);
    manifest->path = manifest_keep(manifest, g_strdup(path));
    char *name = manifest_keep(manifest, g_filename_display_basename(path));
    char *dot = strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    manifest->name = g_strdelimit(name, ":,", '_');
    return manifest;
}

static void manifest_clear(void *data)
{
    kernel_manifest *manifest = data;
    g_ptr_array_unref(manifest->memory);
    g_ptr_array_unref(manifest->arrays);
    g_ptr_array_unref(manifest->places);
    g_ptr_array_unref(manifest->include_dirs);
}

static kernel *kernel_new(const char *path, bool builtin)
{
    kernel *k = g_new(kernel, 1);
    *k = (kernel){.builtin = builtin,
                  .files = source_files_new(),
                  .tunables = g_array_new(false, false, sizeof(kernel_tunable)),
                  .manifest = manifest_new(path)};
    return k;
}

kernel *kernel_load_text(const char *path, const char *text, GError **error)
{
    g_autoptr(kernel) k = kernel_new(path, false);
    kernel_file file = {
        .name = g_path_get_basename(path), .contents = g_bytes_new(text, strlen(text)), .path = k->manifest->path};
    g_array_append_val(k->files, file);
    if (!manifest_read(k, portable_languages, error))
        return NULL;
    renew_identity(k);
    return g_steal_pointer(&k);
}

kernel *kernel_open_as(const char *path, bool builtin, const portable_language *language, GError **error)
{
    g_autoptr(kernel) k = kernel_new(path, builtin);
    if (!source_add_manifest(k, error) || !manifest_read(k, language, error))
        return NULL;
    renew_identity(k);
    return g_steal_pointer(&k);
}

kernel *kernel_open(const char *path, bool builtin, GError **error)
{
    return kernel_open_as(path, builtin, portable_languages, error);
}

kernel *kernel_load(const char *manifest_path, GError **error)
{
    g_autoptr(kernel) k = kernel_open(manifest_path, false, error);
    return k && op_add_to_table(k->contract.op, error) ? g_steal_pointer(&k) : NULL;
}

kernel *kernel_copy(const kernel *k)
{
    kernel *copy = g_memdup2(k, sizeof *k);
    copy->name = g_strdup(k->name);
    copy->spec = g_strdup(k->spec);
    copy->manifest = g_atomic_rc_box_acquire(k->manifest);
    copy->contract = (op_contract){0};
    op_contract_copy(&copy->contract, &k->contract);
    copy->tunables = g_array_copy(k->tunables);
    copy->files = source_files_new();
    for (size_t i = 0; i < k->files->len; i++) {
        const kernel_file *from = &g_array_index(k->files, kernel_file, i);
        kernel_file file = {.name = g_strdup(from->name), .contents = g_bytes_ref(from->contents), .path = from->path};
        g_array_append_val(copy->files, file);
    }
    return copy;
}

void kernel_free(kernel *k)
{
    if (!k)
        return;
    g_free(k->name);
    g_free(k->spec);
    op_contract_clear(&k->contract);
    g_array_unref(k->files);
    g_array_unref(k->tunables);
    g_atomic_rc_box_release_full(k->manifest, manifest_clear);
    g_free(k);
}

char *kernel_shell_words(const kernel *k)
{
    g_autofree char *spec = text_shell_word(k->spec), *root = k->root ? text_shell_word(k->root) : NULL;
    return root ? g_strconcat(spec, " --root ", root, NULL) : g_steal_pointer(&spec);
}

static bool set_tunable(kernel *k, const char *name, int64_t value, GError **error)
{
    g_autofree const char **known = g_new0(const char *, k->tunables->len + 3);
    for (size_t i = 0; i < k->tunables->len; i++)
        known[i] = g_array_index(k->tunables, kernel_tunable, i).name;
    known[k->tunables->len] = "subgroup_size";
    known[k->tunables->len + 1] = kernel_can_overlap(k) ? "overlap" : NULL;
    int index = text_choose("setting", name, known, error);
    if (index < 0)
        return false;
    if ((size_t)index == k->tunables->len)
        return manifest_set_subgroup_size(k, value, error);
    if ((size_t)index > k->tunables->len) {
        k->overlaps = value == 1;
        return value == 0 || value == 1 || fail(error, ERROR_INPUT, "overlap must be 0 or 1, not %" PRId64, value);
    }

    /* The source was written for the listed values alone, so another could not be judged fairly. */
    kernel_tunable *tunable = &g_array_index(k->tunables, kernel_tunable, index);
    g_autoptr(GString) listed = g_string_new(NULL);
    for (size_t i = 0; i < tunable->choices->len; i++) {
        int64_t choice = g_array_index(tunable->choices, int64_t, i);
        if (choice == value) {
            tunable->value = value;
            return true;
        }
        g_string_append_printf(listed, "%s%" PRId64, i ? ", " : "", choice);
    }
    return fail(error, ERROR_INPUT, "%s of %s must be one of %s, not %" PRId64, tunable->name, k->manifest->name,
                listed->str, value);
}

bool kernel_set(kernel *k, const char *name, int64_t value, GError **error)
{
    if (!set_tunable(k, name, value, error))
        return false;
    renew_identity(k);
    return true;
}

void kernel_replace_file(kernel *k, size_t index, GBytes *contents)
{
    kernel_file *file = &g_array_index(k->files, kernel_file, index);
    g_bytes_ref(contents);
    g_bytes_unref(file->contents);
    file->contents = contents;
    renew_identity(k);
}

bool kernel_prepares(const kernel *k)
{
    return k->manifest->prepared != 0;
}

bool kernel_can_overlap(const kernel *k)
{
    for (size_t i = 0; i < k->manifest->n_passes; i++)
        if (pass_overlap_slot(&k->manifest->passes[i]) < 0)
            return false;
    return true;
}

kernel *kernel_overlapping(const kernel *k)
{
    kernel *copy = kernel_copy(k);
    kernel_set(copy, "overlap", 1, NULL);
    return copy;
}

const ref_arith *kernel_arith(const kernel *k, const dev_info *device)
{
    if (device->api == DEV_CUDA)
        return k->manifest->fast_math ? &ref_arith_cuda_fast : &ref_arith_cuda;
    if (device->embedded)
        return &ref_arith_opencl_embedded;
    return device->api == DEV_OPENCL ? &ref_arith_opencl : &ref_arith_shader;
}
