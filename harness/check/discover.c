#include "check/discover.h"

#include <string.h>

#include "check/pool.h"

enum { STARTING_SECONDS = 120 };

typedef struct {
    unsigned apis;
    check_api_survey *surveys;
} discovery;

static json_t *next_api(void *context, unsigned worker G_GNUC_UNUSED)
{
    discovery *d = context;
    if (!d->apis)
        return NULL;
    int api = __builtin_ctz(d->apis);
    d->apis &= d->apis - 1;
    return json_pack("{si}", "home", api);
}

static dev_api api_of(const json_t *task)
{
    return (dev_api)json_integer_value(json_object_get(task, "home"));
}

static json_t *survey_api(void *context, const json_t *task)
{
    check_api_survey *survey = &((discovery *)context)->surveys[api_of(task)];
    g_autoptr(GError) error = NULL;
    survey->count = dev_enumerate(api_of(task), survey->devices, DEV_MAX_DEVICES, &error);
    g_strlcpy(survey->missing, error ? error->message : "", sizeof survey->missing);
    g_autofree char *bytes = g_base64_encode((const guchar *)survey, sizeof *survey);
    return json_pack("{ss sb}", "survey", bytes, "retire", true);
}

static bool take_survey(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                        GError **error G_GNUC_UNUSED)
{
    check_api_survey *survey = &((discovery *)context)->surveys[api_of(task)];
    if (outcome != POOL_DONE) {
        g_snprintf(survey->missing, sizeof survey->missing, "the driver failed as it started: %s", cause);
        return true;
    }
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(json_string_value(json_object_get(reply, "survey")), &size);
    memcpy(survey, bytes, MIN(size, sizeof *survey));
    return true;
}

bool check_discover(unsigned apis, check_api_survey surveys[DEV_API_COUNT], GError **error)
{
    memset(surveys, 0, DEV_API_COUNT * sizeof *surveys);
    discovery d = {apis, surveys};
    pool_params params = {DEV_API_COUNT, STARTING_SECONDS, &d, next_api, survey_api, .finish = take_survey};
    return pool_run(&params, error) && (!pool_interrupted() || fail(error, ERROR_NO_DEVICE, "interrupted"));
}
