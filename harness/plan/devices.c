#include "plan/devices.h"

#include <string.h>

#include "base/text.h"
#include "device/restriction.h"
#include "kernel/habits.h"
#include "plan/pool.h"

enum { ALL = DEV_API_COUNT, CPU };
enum { STARTING_SECONDS = 120, PROBING_SECONDS = 30 };

#define RUNS_NOTHING "%s, %s, runs nothing: it serves `assay compile` alone"

typedef struct {
    dev_info devices[DEV_MAX_DEVICES];
    size_t count;
    char missing[400]; /* why there is none */
} api_survey;

/* The worker is a fork of this program, so the survey goes back as its bytes. */
static json_t *survey_api(void *context G_GNUC_UNUSED, const json_t *task, GError **error G_GNUC_UNUSED)
{
    g_autofree api_survey *survey = g_new0(api_survey, 1);
    g_autoptr(GError) cause = NULL;
    dev_api api = (dev_api)json_integer_value(json_object_get(task, "api"));
    survey->count = dev_enumerate(api, survey->devices, DEV_MAX_DEVICES, &cause);
    g_strlcpy(survey->missing, cause ? cause->message : "", sizeof survey->missing);
    g_autofree char *bytes = g_base64_encode((const guchar *)survey, sizeof *survey);
    return json_string(bytes);
}

static void take_survey(const pool_reply *reply, api_survey *survey)
{
    if (!reply->answer) {
        g_snprintf(survey->missing, sizeof survey->missing, "the driver failed as it started: %s",
                   reply->error->message);
        return;
    }
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(json_string_value(reply->answer), &size);
    memcpy(survey, bytes, MIN(size, sizeof *survey));
}

/* Fills surveys[api] for each API in the bit set `apis`. A driver that crashes or hangs leaves its API empty. */
static bool discover_devices(unsigned apis, api_survey surveys[DEV_API_COUNT], GError **error)
{
    pool *p = pool_new((pool_options){.jobs = DEV_API_COUNT, .timeout = STARTING_SECONDS},
                       (pool_service){.work = survey_api});
    bool ok = true;
    for (int api = 0; ok && api < DEV_API_COUNT; api++) {
        g_autoptr(json_t) task = json_pack("{si}", "api", api);
        if (apis >> api & 1)
            ok = pool_send(p, api, task, error);
    }
    for (pool_reply reply; ok && pool_wait(p, &reply); pool_reply_clear(&reply)) {
        take_survey(&reply, &surveys[reply.worker]);
        pool_kill(p, reply.worker);
    }
    pool_close(p, NULL);
    return ok && (!pool_interrupted() || fail(error, ERROR_NO_DEVICE, "interrupted"));
}

typedef enum { TO_RUN, TO_RUN_ON_BEST, TO_COMPILE } purpose; /* the second takes the best device of each API */

/* One entry of the list. */
typedef struct {
    int api;          /* or ALL, or CPU */
    const char *name; /* of that */
    const char *part; /* of a name, or an index; NULL for every device of the API */
} device_pattern;

static bool read_pattern(char *text, device_pattern *pattern, GError **error)
{
    const char *names[CPU + 2] = {[ALL] = "all", [CPU] = "cpu"};
    memcpy(names, dev_api_names, DEV_API_COUNT * sizeof *names);
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    pattern->part = colon ? g_strstrip(colon + 1) : NULL;
    pattern->name = g_strstrip(text);
    pattern->api = text_choose("device", pattern->name, names, error);
    return pattern->api >= 0;
}

static bool covers(device_pattern pattern, int api)
{
    return pattern.api == ALL || pattern.api == api;
}

static bool matches(const dev_info *device, const char *part)
{
    guint64 index = 0;
    /* A number too large for an index is part of a name, as in vulkan:4090. */
    if (part && g_ascii_string_to_unsigned(part, 10, 0, DEV_MAX_DEVICES, &index, NULL))
        return device->index == index;
    return !part || strcasestr(device->name, part) || strcasestr(device->driver, part);
}

/* Returns the device's bit in the set. */
static uint64_t add_once(device_set *chosen, const dev_info *device)
{
    size_t index = 0;
    while (index < chosen->count && !g_str_equal(chosen->devices[index].id, device->id))
        index++;
    if (index == chosen->count && index < DEV_MAX_DEVICES)
        chosen->devices[chosen->count++] = *device;
    return (uint64_t)1 << index;
}

/* Returns a bit for each device that matches. */
static uint64_t add_matches(device_set *chosen, const api_survey *survey, const char *part, purpose use)
{
    const dev_info *best = NULL;
    uint64_t added = 0;
    for (const dev_info *d = survey->devices; d < survey->devices + survey->count; d++) {
        if (!matches(d, part))
            continue;
        if (d->compiles_only && use != TO_COMPILE) {
            g_snprintf(chosen->idle, sizeof chosen->idle, RUNS_NOTHING, d->id, d->name);
            continue;
        }
        if (use != TO_RUN_ON_BEST)
            added |= add_once(chosen, d);
        if (!best || d->kind > best->kind)
            best = d;
    }
    return best ? added | add_once(chosen, best) : 0;
}

static void add_named(device_set *chosen, device_pattern pattern, uint64_t devices)
{
    if (pattern.api == ALL && !pattern.part)
        return;
    g_snprintf(chosen->named[chosen->n_named].text, sizeof chosen->named->text, "%s%s%s", pattern.name,
               pattern.part ? ":" : "", pattern.part ? pattern.part : "");
    chosen->named[chosen->n_named++].devices = devices;
}

/* The first device that a pattern means. */
static const dev_info *first_match(const api_survey *surveys, device_pattern pattern)
{
    for (int api = 0; api < DEV_API_COUNT; api++)
        for (size_t i = 0; covers(pattern, api) && i < surveys[api].count; i++)
            if (matches(&surveys[api].devices[i], pattern.part))
                return &surveys[api].devices[i];
    return NULL;
}

static void explain_missing(const api_survey *surveys, device_pattern pattern, GError **error)
{
    const dev_info *idle = first_match(surveys, pattern);
    if (idle) {
        error_set(error, ERROR_NO_DEVICE, RUNS_NOTHING, idle->id, idle->name);
        return;
    }
    bool any = pattern.api == ALL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int api = 0; api < DEV_API_COUNT; api++) {
        const api_survey *survey = &surveys[api];
        if (!covers(pattern, api))
            continue;
        if (survey->count == 0)
            g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", any ? dev_api_names[api] : "",
                                   any ? ": " : "", survey->missing);
        for (const dev_info *d = survey->devices; d < survey->devices + survey->count; d++)
            g_string_append_printf(text, "%s%s is %s", text->len ? "; " : "", d->id, d->name);
    }
    error_set(error, ERROR_NO_DEVICE, "no %s%sdevice%s%s: %s", any ? "" : dev_api_names[pattern.api], any ? "" : " ",
              pattern.part ? " matches " : "", pattern.part ? pattern.part : "", text->str);
}

/* CUDA is one vendor's, so its absence is news only on a machine with that vendor's GPU. */
static bool is_expected(dev_api api)
{
    return api != DEV_CUDA || g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS);
}

static device_set *choose(const char *choice, purpose use, GError **error)
{
    g_autofree device_set *chosen = g_new0(device_set, 1);
    g_auto(GStrv) texts = g_strsplit(choice ? choice : "all", ",", DEV_MAX_DEVICES);
    device_pattern patterns[DEV_MAX_DEVICES];
    size_t count = g_strv_length(texts);
    if (count == 0)
        return fail_null(error, ERROR_INPUT, "--device is empty");
    unsigned apis = 0;
    for (size_t i = 0; i < count; i++) {
        if (!read_pattern(texts[i], &patterns[i], error))
            return NULL;
        for (int api = 0; api < DEV_API_COUNT; api++)
            apis |= (unsigned)covers(patterns[i], api) << api;
        chosen->cpu |= patterns[i].api == CPU;
    }

    g_autofree api_survey *surveys = g_new0(api_survey, DEV_API_COUNT);
    if (!discover_devices(apis, surveys, error))
        return NULL;
    for (const device_pattern *p = patterns; p < patterns + count; p++) {
        uint64_t found = 0;
        for (int api = 0; api < DEV_API_COUNT; api++)
            if (covers(*p, api))
                found |=
                    add_matches(chosen, &surveys[api], p->part, use == TO_RUN_ON_BEST && p->api == ALL ? TO_RUN : use);
        if (!found && p->api != CPU) {
            explain_missing(surveys, *p, error);
            return NULL;
        }
        add_named(chosen, *p, found);
    }
    for (int api = 0; api < DEV_API_COUNT; api++)
        if (is_expected(api))
            g_strlcpy(chosen->missing[api], surveys[api].missing, sizeof chosen->missing[api]);
    return g_steal_pointer(&chosen);
}

device_set *devices_choose(const char *choice, GError **error)
{
    return choose(choice, TO_RUN, error);
}

device_set *devices_choose_compilers(const char *choice, GError **error)
{
    return choose(choice, TO_COMPILE, error);
}

device_set *devices_choose_one(const char *choice, GError **error)
{
    g_autofree device_set *chosen = choose(choice, TO_RUN_ON_BEST, error);
    if (!chosen)
        return NULL;
    /* A GPU comes before a software driver, and then the order of the APIs decides. */
    for (size_t i = 1; !choice && i < chosen->count; i++)
        if (chosen->devices[i].kind > chosen->devices[0].kind)
            chosen->devices[0] = chosen->devices[i];
    if (!choice)
        chosen->count = 1;
    if (chosen->count + chosen->cpu != 1)
        return fail_null(error, ERROR_INPUT, "this command runs on one device, and --device %s means %zu", choice,
                         chosen->count + chosen->cpu);
    return g_steal_pointer(&chosen);
}

static json_t *probe_habits(void *info, const json_t *task G_GNUC_UNUSED, GError **error)
{
    g_autoptr(dev_device) device = dev_open(info, error);
    uint32_t habits = 0;
    return device && habits_probe(device, &habits, error) ? json_integer(habits) : NULL;
}

bool devices_probe_habits(const dev_info *device, uint32_t *habits, GError **error)
{
    pool *p = pool_new((pool_options){.jobs = 1, .timeout = PROBING_SECONDS},
                       (pool_service){.work = probe_habits, .context = (void *)device});
    g_autoptr(json_t) task = json_object();
    g_auto(pool_reply) reply = {0};
    bool sent = pool_send(p, 0, task, error);
    if (sent && pool_wait(p, &reply))
        pool_kill(p, 0);
    pool_close(p, NULL);
    *habits = (uint32_t)json_integer_value(reply.answer) & ~device->withheld_habits;
    if (!sent || reply.answer)
        return sent;
    return fail(error, ERROR_DEVICE, "%s", reply.error ? reply.error->message : "interrupted");
}

bool devices_restrict(device_set *set, const char *limits, const reporter *out, GError **error)
{
    if (!limits)
        return true;
    dev_restriction restriction;
    if (!dev_restriction_read(&restriction, limits, error))
        return false;
    if (set->count == 0)
        return fail(error, ERROR_INPUT, "--limits needs a device: cpu is the oracle, which has none");
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < set->count; i++)
        if (!dev_restrict(&set->devices[i], &restriction, notes, error))
            return false;
    for (guint i = 0; i < notes->len; i++)
        report(out, REPORT_NOTE, "%s", (const char *)notes->pdata[i]);
    return true;
}
