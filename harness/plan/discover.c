#include "plan/discover.h"

#include <string.h>

#include "plan/pool.h"

enum { STARTING_SECONDS = 120 };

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

bool discover_devices(unsigned apis, api_survey surveys[DEV_API_COUNT], GError **error)
{
    memset(surveys, 0, DEV_API_COUNT * sizeof *surveys);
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
