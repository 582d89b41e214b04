#include "model/news.h"

#include "model/place.h"
#include "plan/pool_worker.h"

void news_of_request(const model_request *request)
{
    json_t *tokens = json_array();
    for (size_t t = 0; t < request->n_tokens; t++)
        json_array_append_new(tokens, json_integer(request->tokens[t]));
    pool_worker_tell(
        json_pack("{so sI si}", "tokens", tokens, "pos", (json_int_t)request->pos, "output", request->output));
}

void news_of_node(const model_place *place)
{
    pool_worker_tell(json_pack("{so}", "node", place ? place_located_json(place) : json_null()));
}

void news_of_use(const model_use *use)
{
    news_of_node(&(model_place){.name = use->name, .layer = -1, .shape = use->shape, .kernel = use->kernel});
}

void news_of_host_work(void)
{
    pool_worker_tell(json_pack("{sb}", "host", true));
}

void news_of_fields(json_t *fields)
{
    pool_worker_tell(json_pack("{so}", "fields", fields));
}

void news_of_report(report_channel channel, const char *text)
{
    pool_worker_tell(json_pack("{so si}", "report", json_of_text(text), "channel", channel));
}
