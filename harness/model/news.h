/* What a model's worker tells its supervisor (supervisor.h) as it goes, so that this is known if it dies. In any other
 * process these do nothing. */
#pragma once

#include "base/codec.h"
#include "model/plan.h"
#include "result/reporter.h"

/* A request begins. */
void news_of_request(const model_request *request);

/* A node's kernel is about to be compiled, checked or run, alone. NULL: that is over. */
void news_of_node(const model_place *place);
void news_of_use(const model_use *use);

/* The host works, for which there is no time limit, until the next request or node. */
void news_of_host_work(void);

/* Fields for the run's result, as they stand. It takes them. */
void news_of_fields(json_t *fields);

void news_of_report(report_channel channel, const char *text);
