#include "report/junit.h"

#include "base/file.h"
#include "report/escape.h"
#include "report/verdicts.h"

static void write_case(FILE *out, const test_result *r)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    markup_append(xml, "    <testcase classname=\"%s.%s.%s\" name=\"%s\"", r->device, r->op, r->kernel, r->case_id);
    g_autofree char *message = g_strconcat(outcome_names[r->outcome], r->outcome ? ": " : "", r->message, NULL);
    if (result_fails_run(r)) {
        g_autofree char *account = verdicts_describe(r);
        markup_append(xml, "><failure message=\"%s\" type=\"%s\">%s</failure></testcase>\n", message,
                      status_names[r->status], account);
    } else if (r->status != STATUS_PASS) {
        markup_append(xml, "><skipped message=\"%s\"/></testcase>\n", message);
    } else if (r->warned) {
        g_autofree char *account = verdicts_describe(r);
        markup_append(xml, "><system-out>%s</system-out></testcase>\n", account);
    } else {
        markup_append(xml, r->waives ? "><system-out>waives %s</system-out></testcase>\n" : "/>\n", r->waives);
    }
    fputs(xml->str, out);
}

bool junit_write(const result_document *d, result_stream results, const char *path, GError **error)
{
    g_autoptr(file_draft) draft = file_draft_open(path, error);
    if (!draft)
        return false;
    result_counts s = result_stream_count(results);
    g_autofree char *counts = g_strdup_printf("tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\"",
                                              s.pass + s.fail + s.skip + s.known, s.fail, s.skip + s.known);
    g_autoptr(GString) devices = g_string_new(NULL);
    for (guint i = 0; i < d->devices->len; i++) {
        const dev_info *device = &document_device_at(d, i)->info;
        markup_append(devices, "      <property name=\"%s\" value=\"%s, %s, %s\"/>\n", device->id, device->name,
                      device->driver, device->driver_version);
    }
    FILE *out = draft->stream;
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n", counts);
    fprintf(out, "  <testsuite name=\"assay\" %s>\n    <properties>\n%s    </properties>\n", counts, devices->str);
    RESULT_EACH(r, results)
        write_case(out, r);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return file_draft_commit(draft, error);
}
