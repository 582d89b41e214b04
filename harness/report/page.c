/* The page's frame: its style, its summary and its sources. */
#include "report/page.h"

#include <string.h>

#include "base/file.h"
#include "report/sections.h"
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

static void section_sources(page *p, const collection *c)
{
    g_autoptr(text_table) devices =
        text_table_new((const char *const[]){"device", "name", "driver", "version", "kind", NULL});
    for (size_t i = 0; i < c->devices->len; i++) {
        const collected_device *d = c->devices->pdata[i];
        text_table_add(devices, "%s", d->label);
        text_table_add(devices, "%s", d->described->info.name);
        text_table_add(devices, "%s", d->described->info.driver);
        text_table_add(devices, "%s", d->described->info.driver_version);
        text_table_add(devices, "%s", d->described->has_kind ? dev_kind_names[d->described->info.kind] : "");
    }
    g_autoptr(text_table) runs = text_table_new((const char *const[]){">date", "assay", "command", NULL});
    for (size_t i = 0; i < c->documents->len; i++) {
        const result_document *d = c->documents->pdata[i];
        text_table_add(runs, "%s", d->date);
        text_table_add(runs, "%s", d->version);
        text_table_add(runs, "%s", d->command_line ? d->command_line : "");
    }
    text_table_html(p->html, devices);
    text_table_html(p->html, runs);
}

static const struct {
    const char *id, *heading;
    void (*write)(page *p, const collection *c);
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
    g_autoptr(GString) body = g_string_new(NULL);
    put_summary(p, c);
    page_put(p, "<nav>");
    GString *top = p->html;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autoptr(GString) section = g_string_new(NULL);
        p->html = section;
        sections[i].write(p, c);
        p->html = top;
        if (!section->len)
            continue;
        page_put(p, "<a href=\"#%s\">%s</a>", sections[i].id, sections[i].heading);
        g_string_append_printf(body, "<h2 id=\"%s\">%s</h2>\n%s", sections[i].id, sections[i].heading, section->str);
    }
    page_put(p, p->note ? "</nav>\n<p class=\"chip known\">Note: %s.</p>\n" : "</nav>\n", p->note);
    g_string_append_printf(p->html, "%s</html>\n", body->str);
    return p;
}

void page_free(page *p)
{
    if (!p)
        return;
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
