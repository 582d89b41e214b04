#include "report/junit.h"

#include "base/file.h"
#include "report/escape.h"
#include "report/verdicts.h"

static void put_text(FILE *out, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    escape_html(escaped, text);
    fputs(escaped->str, out);
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    put_text(out, value);
    fputc('"', out);
}

static void put_case(FILE *out, const json_t *result)
{
    const char *status = document_get_text(result, "status"), *outcome = document_get_text(result, "outcome");
    g_autofree char *class = g_strjoin(".", document_get_text(result, "device"), document_get_text(result, "op"),
                                       document_get_text(result, "kernel"), NULL);
    fputs("    <testcase", out);
    put_attribute(out, "classname", class);
    put_attribute(out, "name", document_get_text(result, "case"));
    bool failed = document_fails_run(result);
    if (!failed && g_str_equal(status, "pass")) {
        fputs("/>\n", out);
        return;
    }
    g_autofree char *message = g_strconcat(outcome, *outcome ? ": " : "", document_get_text(result, "message"), NULL);
    fputs(failed ? "><failure" : "><skipped", out);
    put_attribute(out, "message", message);
    if (failed) {
        g_autofree char *account = verdicts_describe(result);
        put_attribute(out, "type", status);
        fputc('>', out);
        put_text(out, account);
    }
    fputs(failed ? "</failure></testcase>\n" : "/></testcase>\n", out);
}

static void put_devices(FILE *out, const json_t *devices)
{
    size_t i;
    json_t *device;
    fputs("    <properties>\n", out);
    json_array_foreach(devices, i, device) {
        g_autofree char *text = g_strjoin(", ", document_get_text(device, "name"), document_get_text(device, "driver"),
                                          document_get_text(device, "driver_version"), NULL);
        fputs("      <property", out);
        put_attribute(out, "name", document_get_text(device, "id"));
        put_attribute(out, "value", text);
        fputs("/>\n", out);
    }
    fputs("    </properties>\n", out);
}

bool junit_write(const json_t *document, document_results results, const char *path, GError **error)
{
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    document_summary s = {0};
    document_results counting = results;
    for (json_t *result; (result = document_next(&counting)); json_decref(result))
        document_count(&s, result);
    g_autofree char *counts = g_strdup_printf("tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\"",
                                              s.pass + s.fail + s.skip + s.known, s.fail, s.skip + s.known);
    FILE *out = draft->stream;
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite name=\"assay\" %s>\n",
            counts, counts);
    put_devices(out, json_object_get(document, "devices"));
    for (json_t *result; (result = document_next(&results)); json_decref(result))
        put_case(out, result);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return file_draft_commit(draft, error);
}
