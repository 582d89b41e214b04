/* The page's frame: its style, its summary, its matrix and its sources. */
#include "report/page.h"

#include <string.h>

#include "base/file.h"
#include "report/accuracy.h"
#include "report/failures.h"
#include "report/speed.h"
#include "report/text_table.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:\">\n"
    "<title>assay report</title>\n<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#1f2328;background:#fff;max-width:1180px;margin:auto;"
    "padding:20px 24px 60px}\n"
    "h1{font-size:26px;margin:0 0 10px}h3{font-size:16px;margin:22px 0 6px}\n"
    "h2{font-size:20px;margin:38px 0 10px;padding-bottom:4px;border-bottom:1px solid #d8dde3}\n"
    "a{color:#0b62a4;text-decoration:none}a:hover{text-decoration:underline}nav a{margin-right:16px}\n"
    "p{margin:6px 0 10px}.quiet,small,dt{color:#59636e}\n"
    ".chip{display:inline-block;padding:2px 10px;margin-right:6px;border-radius:12px;font-weight:600;"
    "background:#e7f0f9}\n"
    ".pass{background:#e3f5e6;color:#15602b}.fail{background:#fde5e3;color:#a3191c}\n"
    ".skip{background:#f1f3f5;color:#59636e}.known{background:#fff3d1;color:#6f4e00}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;font-size:13.5px;margin:6px 0}\n"
    "th,td{padding:4px 10px;text-align:left;border-bottom:1px solid #e8ebee}th{color:#59636e;font-weight:600}\n"
    "table:not(.matrix) td:last-child:not(.figure){min-width:26em}\n"
    ".figure{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    ".matrix td{border:2px solid #fff;min-width:130px}.matrix td small{float:right;margin-left:14px}\n"
    "code{font:12.5px ui-monospace,monospace;overflow-wrap:anywhere}\n"
    ".command{display:block;background:#f4f6f8;padding:5px 8px;border-radius:4px;user-select:all}\n"
    "article{border:1px solid #d8dde3;border-left:4px solid #c62828;border-radius:4px;padding:0 16px 8px;"
    "margin:12px 0}\n"
    "article h3{margin-top:12px}article.expected{border-left-color:#d4a72c}\n"
    "dl{display:grid;grid-template-columns:auto 1fr;gap:4px 14px;margin:6px 0;flex:1 1 480px;align-content:start}\n"
    "dd{margin:0;white-space:pre-wrap;overflow-wrap:anywhere}\n"
    ".row{display:flex;flex-wrap:wrap;gap:4px 12px;align-items:flex-start}svg{max-width:100%;height:auto}\n"
    "summary{cursor:pointer;color:#59636e}\n"
    "</style>\n";

static void put_chip(page *p, const char *style, size_t count, const char *what)
{
    if (count)
        g_string_append_printf(p->html, "<span class=\"chip %s\">%zu %s</span>", style, count, what);
}

static void put_summary(page *p, const collection *c)
{
    result_counts all = {0};
    size_t timed = 0;
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        result_counts checks = collection_tally(d->checked).counts, times = collection_tally(d->timed).counts;
        all.pass += checks.pass;
        all.fail += checks.fail + times.fail;
        all.skip += checks.skip + times.skip;
        all.known += checks.known;
        timed += times.pass;
    }
    page_put(p, "<h1>assay report</h1>\n<p>");
    put_chip(p, "fail", all.fail, "failed");
    put_chip(p, "known", all.known, "failed as a baseline expects");
    put_chip(p, "pass", all.pass, "passed");
    put_chip(p, "skip", all.skip, "skipped");
    put_chip(p, "", timed, "timed");
    put_chip(p, "", c->devices->len, c->devices->len == 1 ? "device" : "devices");
    page_put(p, "</p>\n");
}

static void put_cell(page *p, const collected_device *d, const char *op)
{
    g_autoptr(GPtrArray) results = collection_of_op(d->checked, op);
    tally t = collection_tally(results);
    size_t ran = t.counts.pass + t.counts.fail + t.counts.known;
    if (t.counts.fail)
        g_string_append_printf(p->html,
                               "<td class=\"fail\"><a class=\"fail\" href=\"#failures\"><b>%zu of %zu failed</b></a>",
                               t.counts.fail, ran);
    else if (t.counts.known)
        g_string_append_printf(p->html, "<td class=\"known\">%zu of %zu known to fail", t.counts.known, ran);
    else if (ran)
        g_string_append_printf(p->html, "<td class=\"pass\"><small>%.0f%%</small>%zu passed", 100 * t.bound_used, ran);
    else
        g_string_append(p->html, t.counts.skip ? "<td class=\"skip\">" : "<td>");
    if (t.counts.skip)
        g_string_append_printf(p->html, "%s%zu skipped", ran ? ", " : "", t.counts.skip);
    page_put(p, "</td>");
}

static void section_matrix(page *p, const collection *c)
{
    if (!c->ops.groups->len)
        return;
    page_put(p, "<p class=\"quiet\">The cases of all of an op's kernels. The percentage is the most of its error bound "
                "that any output used.</p>\n<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th>");
    for (size_t d = 0; d < c->devices->len; d++)
        if (collection_device(c, d)->checked->len)
            page_put(p, "<th>%s</th>", collection_device(c, d)->label);
    for (size_t o = 0; o < c->ops.groups->len; o++) {
        const char *op = ((const group *)c->ops.groups->pdata[o])->key;
        page_put(p, "</tr>\n<tr><th><a href=\"#op-%s\">%s</a></th>", op, op);
        for (size_t d = 0; d < c->devices->len; d++)
            if (collection_device(c, d)->checked->len)
                put_cell(p, c->devices->pdata[d], op);
    }
    page_put(p, "</tr>\n</table></div>\n");
}

static void section_sources(page *p, const collection *c)
{
    g_autoptr(text_table) devices = text_table_new("device", "name", "driver", "version", "kind");
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        const dev_info *info = &d->described->info;
        text_table_add(devices, d->label, info->name, info->driver, info->driver_version,
                       d->described->has_kind ? dev_kind_names[info->kind] : NULL);
    }
    g_autoptr(text_table) runs = text_table_new(">date", "assay", "command");
    for (size_t i = 0; i < c->documents->len; i++) {
        const result_document *d = c->documents->pdata[i];
        text_table_add(runs, d->date, d->version, d->command_line);
    }
    text_table_html(p->html, devices);
    text_table_html(p->html, runs);
}

static const struct {
    const char *id, *heading;
    page_section *write;
} sections[] = {
    {"failures", "Failures", section_failures},
    {"matrix", "Ops and devices", section_matrix},
    {"speed", "Speed", section_speed},
    {"accuracy", "Accuracy", section_accuracy},
    {"sources", "Devices and commands", section_sources},
};

page *page_new(const collection *c)
{
    page *p = g_new(page, 1);
    *p = (page){.html = g_string_new(HEAD), .figures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    put_summary(p, c);
    size_t top = p->html->len;
    g_autoptr(GString) links = g_string_new("<nav>");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        size_t start = p->html->len;
        page_put(p, "<h2 id=\"%s\">%s</h2>\n", sections[i].id, sections[i].heading);
        size_t headed = p->html->len;
        sections[i].write(p, c);
        if (p->html->len == headed)
            g_string_truncate(p->html, start);
        else
            markup_append(links, "<a href=\"#%s\">%s</a>", sections[i].id, sections[i].heading);
    }
    markup_append(links, p->note ? "</nav>\n<p class=\"chip known\">Note: %s.</p>\n" : "</nav>\n", p->note);
    g_string_insert(p->html, (gssize)top, links->str);
    page_put(p, "</html>\n");
    return p;
}

void page_free(page *p)
{
    g_string_free(p->html, true);
    g_hash_table_unref(p->figures);
    g_free(p->note);
    g_free(p);
}

bool page_write_figures(const page *p, const char *folder, GError **error)
{
    if (!file_make_folder(folder, error))
        return false;
    GHashTableIter figures;
    g_hash_table_iter_init(&figures, p->figures);
    for (void *name, *svg; g_hash_table_iter_next(&figures, &name, &svg);) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!file_write(path, svg, strlen(svg), error))
            return false;
    }
    return true;
}
