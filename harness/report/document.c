#include "report/document.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "config.h"

/* Enough digits for an f32, and for a double to well within any bound. */
enum { DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(12) };

json_t *document_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

json_t *document_number(double number)
{
    return isfinite(number) ? json_real(number) : json_string(isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

const char *document_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double document_get_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        return json_number_value(value);
    const char *text = document_get_text(object, key);
    return g_str_equal(text, "inf") ? INFINITY : g_str_equal(text, "-inf") ? -INFINITY : NAN;
}

json_t *document_device(const dev_info *device)
{
    if (!device)
        return json_pack("{ss ss ss ss ss ss}", "id", "cpu", "api", "cpu", "name", "the oracle", "driver", "assay",
                         "driver_version", ASSAY_VERSION, "kind", dev_kind_names[DEV_SOFTWARE]);
    json_t *features = json_array();
    for (int i = 0; dev_feature_names[i]; i++)
        if (device->features >> i & 1)
            json_array_append_new(features, json_string(dev_feature_names[i]));
    const dev_limits *l = &device->limits;
    json_t *limits = json_pack(
        "{sI sI sI si si s[III] si si si si si si si}", "memory_bytes", (json_int_t)l->memory_bytes, "buffer_bytes",
        (json_int_t)MIN(l->buffer_bytes, INT64_MAX), "binding_bytes", (json_int_t)MIN(l->binding_bytes, INT64_MAX),
        "offset_alignment", l->offset_alignment, "bindings", l->bindings, "groups", (json_int_t)l->groups[0],
        (json_int_t)l->groups[1], (json_int_t)l->groups[2], "local_total", l->local_total, "shared_bytes",
        l->shared_bytes, "subgroup_size", l->subgroup_size, "subgroup_min", l->subgroup_min, "subgroup_max",
        l->subgroup_max, "matrix_size", l->matrix_size, "loop_iterations", l->loop_iterations);
    return json_pack("{ss ss so so so ss so so}", "id", device->id, "api", dev_api_names[device->api], "name",
                     document_text(device->name), "driver", document_text(device->driver), "driver_version",
                     document_text(device->driver_version), "kind", dev_kind_names[device->kind], "features", features,
                     "limits", limits);
}

json_t *document_result(const char *case_id, const op_def *op, const kernel *k, const dev_info *device)
{
    g_autofree char *rounds = k ? op_contract_roundings(&k->contract) : NULL;
    return json_pack("{ss ss so ss* ss ss*}", "case", case_id, "op", op->name, "kernel",
                     document_text(k ? k->name : "oracle"), "kernel_hash", k ? k->hash : NULL, "device",
                     device ? device->id : "cpu", "rounds", rounds);
}

json_t *document_new(const char *command, const char *command_line, uint64_t seed)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%FT%TZ");
    return json_pack("{si ss ss so ss sI s[] s[]}", "format", DOCUMENT_FORMAT, "command", command, "version",
                     ASSAY_VERSION, "command_line", document_text(command_line), "date", date, "seed", (json_int_t)seed,
                     "devices", "results");
}

char *document_test_name(const json_t *result)
{
    return g_strjoin("/", document_get_text(result, "device"), document_get_text(result, "kernel"),
                     document_get_text(result, "case"), NULL);
}

static json_t *get_from_array(void *array, size_t index)
{
    return json_incref(json_array_get(array, index));
}

document_results document_results_of(json_t *array)
{
    return (document_results){get_from_array, array, json_array_size(array)};
}

json_t *document_next(void *results)
{
    document_results *r = results;
    json_t *result = NULL;
    while (!result && r->next < r->count)
        result = r->get(r->context, r->next++);
    return result;
}

bool document_has_failed(const json_t *result)
{
    const char *status = document_get_text(result, "status");
    return !g_str_equal(status, "pass") && !g_str_equal(status, "skip");
}

bool document_fails_run(const json_t *result)
{
    const char *outcome = document_get_text(result, "outcome");
    return *outcome ? g_str_has_prefix(outcome, "unexpected") : document_has_failed(result);
}

void document_count(document_summary *summary, const json_t *result)
{
    const char *status = document_get_text(result, "status");
    if (document_fails_run(result))
        summary->fail++;
    else if (g_str_equal(status, "pass"))
        summary->pass++;
    else if (g_str_equal(status, "skip"))
        summary->skip++;
    else
        summary->known++;
}

static void write_result(FILE *stream, const json_t *result, document_summary *summary)
{
    fputs(summary->pass + summary->fail + summary->skip + summary->known ? ",\n  " : "\n  ", stream);
    json_dumpf(result, stream, DUMP_FLAGS);
    document_count(summary, result);
}

bool document_write(const json_t *document, json_t *(*more)(void *context), void *context, const char *path,
                    GError **error)
{
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    FILE *stream = draft->stream;
    const char *key;
    json_t *value;
    fputc('{', stream);
    json_object_foreach((json_t *)document, key, value)
        if (!g_str_equal(key, "results") && !g_str_equal(key, "summary")) {
            g_autoptr(json_t) name = json_string(key);
            json_dumpf(name, stream, DUMP_FLAGS);
            fputs(": ", stream);
            json_dumpf(value, stream, DUMP_FLAGS);
            fputs(",\n ", stream);
        }

    document_summary summary = {0};
    size_t index;
    fputs("\"results\": [", stream);
    json_array_foreach(json_object_get(document, "results"), index, value)
        write_result(stream, value, &summary);
    for (; more && (value = more(context)); json_decref(value))
        write_result(stream, value, &summary);
    fprintf(stream, "],\n \"summary\": {\"pass\": %zu, \"fail\": %zu, \"skip\": %zu", summary.pass, summary.fail,
            summary.skip);
    if (summary.known)
        fprintf(stream, ", \"known\": %zu", summary.known);
    fputs("}}\n", stream);
    return file_draft_commit(draft, error);
}

json_t *document_read(const char *path, GError **error)
{
    size_t size = 0;
    g_autofree char *text = file_read(path, &size, error);
    if (!text)
        return NULL;
    size_t mark = text_mark_length(text);
    json_error_t cause;
    g_autoptr(json_t) document = json_loadb(text + mark, size - mark, 0, &cause);
    if (!document)
        return fail_null(error, ERROR_INPUT, "%s:%d: not valid JSON: %s", path, cause.line, cause.text);
    json_int_t format = json_integer_value(json_object_get(document, "format"));
    if (format < 1 || !json_is_array(json_object_get(document, "results")) ||
        !json_is_array(json_object_get(document, "devices")))
        return fail_null(error, ERROR_INPUT, "%s holds no results of assay", path);
    if (format > DOCUMENT_FORMAT)
        return fail_null(error, ERROR_INPUT, "%s has format %" JSON_INTEGER_FORMAT ", which needs a later assay", path,
                         format);
    return g_steal_pointer(&document);
}
