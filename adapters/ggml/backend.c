#include "backend.h"

#include <stdio.h>
#include <string.h>

#include "plan/pool.h"

enum { STARTING_SECONDS = 120 };

static void log_problems(enum ggml_log_level level, const char *text, void *user G_GNUC_UNUSED)
{
    if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

/* The message starts with a path on the machine that built ggml, of which the file's name is enough. */
static void abandon_task(const char *message)
{
    const char *start = message;
    for (const char *at = message; *at && *at != ':'; at++)
        if (*at == '/')
            start = at + 1;
    g_autofree char *text = g_strchomp(g_strconcat("ggml aborted at ", start, NULL));
    pool_worker_abandon(text);
}

static bool load_backends(const backend_options *options, GError **error)
{
    ggml_log_set(log_problems, NULL);
    ggml_set_abort_callback(abandon_task);
    for (char **library = options->libraries; library && *library; library++)
        if (!ggml_backend_load(*library))
            return fail(error, ERROR_INPUT, "ggml cannot load %s as a back end", *library);
    ggml_backend_load_all();
    return true;
}

static dev_kind kind_of(ggml_backend_dev_t device)
{
    enum ggml_backend_dev_type type = ggml_backend_dev_type(device);
    if (type == GGML_BACKEND_DEVICE_TYPE_GPU)
        return DEV_DISCRETE;
    return type == GGML_BACKEND_DEVICE_TYPE_IGPU ? DEV_INTEGRATED : DEV_SOFTWARE;
}

static json_t *survey(void *options, const json_t *task G_GNUC_UNUSED, GError **error)
{
    if (!load_backends(options, error))
        return NULL;
    json_t *devices = json_array();
    for (size_t i = 0; i < ggml_backend_dev_count(); i++) {
        ggml_backend_dev_t device = ggml_backend_dev_get(i);
        json_array_append_new(devices,
                              json_pack("[oooi]", json_of_text(ggml_backend_dev_name(device)),
                                        json_of_text(ggml_backend_dev_description(device)),
                                        json_of_text(ggml_backend_reg_name(ggml_backend_dev_backend_reg(device))),
                                        kind_of(device)));
    }
    return devices;
}

static document_device read_device(const json_t *row)
{
    document_device device = {.api = "ggml"};
    dev_info *info = &device.info;
    g_strlcpy(info->id, json_string_value(json_array_get(row, 0)), sizeof info->id);
    g_strlcpy(info->name, json_string_value(json_array_get(row, 1)), sizeof info->name);
    g_strstrip(info->name);
    g_strlcpy(info->driver, json_string_value(json_array_get(row, 2)), sizeof info->driver);
    info->kind = (dev_kind)json_integer_value(json_array_get(row, 3));
    g_snprintf(info->driver_version, sizeof info->driver_version, "ggml %s (%s)", ggml_version(), ggml_commit());
    return device;
}

GArray *backend_list(const backend_options *options, GError **error)
{
    pool *p = pool_new((pool_options){.jobs = 1, .timeout = STARTING_SECONDS},
                       (pool_service){.work = survey, .context = (void *)options});
    g_autoptr(json_t) task = json_object();
    g_auto(pool_reply) reply = {0};
    bool sent = pool_send(p, 0, task, error);
    bool replied = sent && pool_wait(p, &reply);
    pool_kill(p, 0);
    pool_close(p, NULL);
    if (!replied)
        return sent ? fail_null(error, ERROR_NO_DEVICE, "interrupted") : NULL;
    if (error_is(reply.error, ERROR_INPUT))
        return fail_null(error, ERROR_INPUT, "%s", reply.error->message);
    if (!reply.answer)
        return fail_null(error, ERROR_NO_DEVICE, "ggml failed as it started: %s", reply.error->message);
    GArray *devices = g_array_new(false, false, sizeof(document_device));
    for (size_t i = 0; i < json_array_size(reply.answer); i++) {
        document_device device = read_device(json_array_get(reply.answer, i));
        g_array_append_val(devices, device);
    }
    return devices;
}

/* The higher, the better; 0 if the name does not mean the device. */
static int rank(const dev_info *device, const char *name)
{
    if (!name)
        return device->kind == DEV_SOFTWARE ? g_str_equal(device->driver, "CPU") : 1 + (int)device->kind;
    if (g_ascii_strcasecmp(name, device->id) == 0)
        return 2;
    return g_ascii_strcasecmp(name, device->driver) == 0;
}

bool backend_choose(const backend_options *options, const char *name, document_device *device, GError **error)
{
    g_autoptr(GArray) devices = backend_list(options, error);
    if (!devices)
        return false;
    g_autoptr(GString) ids = g_string_new(NULL);
    int best = 0;
    for (guint i = 0; i < devices->len; i++) {
        const document_device *candidate = &g_array_index(devices, document_device, i);
        g_string_append_printf(ids, "%s%s", i ? ", " : "", candidate->info.id);
        if (rank(&candidate->info, name) > best) {
            best = rank(&candidate->info, name);
            *device = *candidate;
        }
    }
    return best || fail(error, ERROR_NO_DEVICE, "ggml has no device %s: it has %s", name ? name : "to choose",
                        ids->len ? ids->str : "none");
}

ggml_backend_t backend_open(const backend_options *options, const char *id, GError **error)
{
    if (!load_backends(options, error))
        return NULL;
    ggml_backend_t backend = ggml_backend_init_by_name(id, NULL);
    if (!backend)
        return fail_null(error, ERROR_DEVICE, "ggml cannot open %s", id);
    ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(ggml_backend_get_device(backend));
    ggml_backend_set_n_threads_t set_threads =
        ggml_backend_reg_get_proc_address(registry, "ggml_backend_set_n_threads");
    if (set_threads)
        set_threads(backend, (int)options->threads);
    return backend;
}
