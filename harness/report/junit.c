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

static void put_case(FILE *out, const test_result *r)
{
    g_autofree char *class = g_strjoin(".", r->device, r->op, r->kernel, NULL);
    fputs("    <testcase", out);
    put_attribute(out, "classname", class);
    put_attribute(out, "name", r->case_id);
    bool failed = result_fails_run(r);
    if (!failed && r->status == STATUS_PASS) {
        fputs("/>\n", out);
        return;
    }
    g_autofree char *message = g_strconcat(outcome_names[r->outcome], r->outcome ? ": " : "", r->message, NULL);
    fputs(failed ? "><failure" : "><skipped", out);
    put_attribute(out, "message", message);
    if (failed) {
        g_autofree char *account = verdicts_describe(r);
        put_attribute(out, "type", status_names[r->status]);
        fputc('>', out);
        put_text(out, account);
    }
    fputs(failed ? "</failure></testcase>\n" : "/></testcase>\n", out);
}

static void put_devices(FILE *out, const result_document *d)
{
    fputs("    <properties>\n", out);
    for (guint i = 0; i < d->devices->len; i++) {
        const dev_info *device = &document_device_at(d, i)->info;
        g_autofree char *text = g_strjoin(", ", device->name, device->driver, device->driver_version, NULL);
        fputs("      <property", out);
        put_attribute(out, "name", device->id);
        put_attribute(out, "value", text);
        fputs("/>\n", out);
    }
    fputs("    </properties>\n", out);
}

bool junit_write(const result_document *d, result_stream results, const char *path, GError **error)
{
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    result_counts s = result_stream_count(results);
    g_autofree char *counts = g_strdup_printf("tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\"",
                                              s.pass + s.fail + s.skip + s.known, s.fail, s.skip + s.known);
    FILE *out = draft->stream;
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite name=\"assay\" %s>\n",
            counts, counts);
    put_devices(out, d);
    RESULT_EACH(r, results)
        put_case(out, r);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return file_draft_commit(draft, error);
}
