/* What --device, --jobs, --timeout and --seed mean. */
#include <string.h>

#include "base/text.h"
#include "check/discover.h"
#include "check/pool.h"
#include "cli/cli.h"

enum { ALL = DEV_API_COUNT, CPU };

/* One entry of --device's list. */
typedef struct {
    int api;          /* or ALL, or CPU */
    const char *part; /* of a name, or an index; NULL for every device of the API */
} wish;

static bool read_wish(char *text, wish *w, GError **error)
{
    const char *names[CPU + 2] = {[ALL] = "all", [CPU] = "cpu"};
    memcpy(names, dev_api_names, DEV_API_COUNT * sizeof *names);
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    w->part = colon ? g_strstrip(colon + 1) : NULL;
    w->api = text_choose("device", g_strstrip(text), names, error);
    return w->api >= 0;
}

static bool matches(const dev_info *device, const char *part)
{
    guint64 index = 0;
    /* A number too large for an index is part of a name, as in vulkan:4090. */
    if (part && g_ascii_string_to_unsigned(part, 10, 0, DEV_MAX_DEVICES, &index, NULL))
        return device->index == index;
    return !part || strcasestr(device->name, part) || strcasestr(device->driver, part);
}

/* Returns how many match. */
static size_t add_matches(cli_device_set *chosen, const check_api_survey *survey, const char *part, bool best_alone)
{
    const dev_info *best = NULL;
    size_t count = 0;
    for (const dev_info *d = survey->devices; d < survey->devices + survey->count; d++)
        if (matches(d, part) && (!best || d->kind > best->kind))
            best = d;
    for (const dev_info *d = survey->devices; d < survey->devices + survey->count; d++) {
        if (!matches(d, part) || (best_alone && d != best))
            continue;
        count++;
        bool known = false;
        for (size_t i = 0; i < chosen->count; i++)
            known |= g_str_equal(chosen->devices[i].id, d->id);
        if (!known && chosen->count < DEV_MAX_DEVICES)
            chosen->devices[chosen->count++] = *d;
    }
    return count;
}

static bool fail_missing(const check_api_survey *surveys, wish w, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int api = 0; api < DEV_API_COUNT; api++) {
        if (w.api != ALL && w.api != api)
            continue;
        if (surveys[api].count == 0)
            g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", w.api == ALL ? dev_api_names[api] : "",
                                   w.api == ALL ? ": " : "", surveys[api].missing);
        for (const dev_info *d = surveys[api].devices; d < surveys[api].devices + surveys[api].count; d++)
            g_string_append_printf(text, "%s%s is %s", text->len ? "; " : "", d->id, d->name);
    }
    return fail(error, ERROR_NO_DEVICE, "no %s%sdevice%s%s: %s", w.api == ALL ? "" : dev_api_names[w.api],
                w.api == ALL ? "" : " ", w.part ? " matches " : "", w.part ? w.part : "", text->str);
}

/* A GPU before a software driver, and then the order of the APIs. */
static void keep_best(cli_device_set *chosen)
{
    for (size_t i = 1; i < chosen->count; i++)
        if (chosen->devices[i].kind > chosen->devices[0].kind)
            chosen->devices[0] = chosen->devices[i];
    chosen->count = MIN(chosen->count, 1);
}

bool cli_choose_devices(cli_device_set *chosen, bool all, GError **error)
{
    *chosen = (cli_device_set){0};
    g_auto(GStrv) texts = g_strsplit(cli_device_option ? cli_device_option : "all", ",", DEV_MAX_DEVICES);
    wish wishes[DEV_MAX_DEVICES];
    size_t count = g_strv_length(texts);
    unsigned apis = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_wish(texts[i], &wishes[i], error))
            return false;
        apis |= wishes[i].api == ALL ? (1U << DEV_API_COUNT) - 1 : wishes[i].api == CPU ? 0 : 1U << wishes[i].api;
        chosen->cpu |= wishes[i].api == CPU;
    }
    if (count == 0)
        return fail(error, ERROR_INPUT, "--device is empty");

    g_autofree check_api_survey *surveys = g_new(check_api_survey, DEV_API_COUNT);
    if (!check_discover(apis, surveys, error))
        return false;
    for (const wish *w = wishes; w < wishes + count; w++) {
        size_t found = w->api == CPU;
        for (int api = 0; api < DEV_API_COUNT; api++)
            if (w->api == ALL || w->api == api)
                found += add_matches(chosen, &surveys[api], w->part, !all && w->api != ALL);
        if (!found)
            return fail_missing(surveys, *w, error);
    }
    for (int api = 0; api < DEV_API_COUNT; api++)
        g_strlcpy(chosen->missing[api], surveys[api].missing, sizeof chosen->missing[api]);
    if (!cli_device_option && !all)
        keep_best(chosen);
    return true;
}

bool cli_choose_device(cli_device_set *chosen, GError **error)
{
    return cli_choose_devices(chosen, false, error) &&
           (chosen->count + chosen->cpu == 1 ||
            fail(error, ERROR_INPUT, "this command runs on one device, and --device %s means %zu", cli_device_option,
                 chosen->count + chosen->cpu));
}

bool cli_read_workers(const char *jobs_option, const char *timeout_option, unsigned *jobs, double *timeout,
                      GError **error)
{
    int64_t count = *jobs;
    if ((jobs_option && !text_integer("--jobs", jobs_option, 1, POOL_MAX_JOBS, &count, error)) ||
        (timeout_option && !text_real("--timeout", timeout_option, timeout, error)))
        return false;
    *jobs = (unsigned)count;
    return *timeout >= 0 || fail(error, ERROR_INPUT, "--timeout cannot be negative");
}

bool cli_read_seed(const char *text, uint64_t *seed, GError **error)
{
    bool ok = text_seed(text, seed, error);
    if (g_strcmp0(text, "random") == 0)
        cli_note("seed %" G_GUINT64_FORMAT, *seed);
    return ok;
}
