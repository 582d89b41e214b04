#include "bench/profile.h"

#include "op/shape.h"

/* The fastest of a few passes is kept, as the least disturbed. */
enum { PASSES = 5 };
static const double ENOUGH_SECONDS = 0.25;

static double total_of(const GArray *timings)
{
    double total = 0;
    for (size_t i = 0; i < timings->len; i++)
        total += g_array_index(timings, model_timing, i).seconds;
    return total;
}

static GArray *fastest_pass(model_session *session, const model_request *pass, GError **error)
{
    g_autoptr(GArray) best = NULL;
    double spent = 0;
    for (int i = 0; i < PASSES && spent < ENOUGH_SECONDS; i++) {
        g_autoptr(GArray) timings = model_session_profile(session, pass, error);
        if (!timings)
            return NULL;
        spent += total_of(timings);
        if (best && total_of(best) <= total_of(timings))
            continue;
        g_clear_pointer(&best, g_array_unref);
        best = g_steal_pointer(&timings);
    }
    return g_steal_pointer(&best);
}

static result_node *find_node(result_model *model, const model_place *place)
{
    for (result_node *node = model->profile; node < model->profile + model->n_profile; node++)
        if (g_str_equal(node->node, place->name) && g_str_equal(node->op, place->shape.op->name) &&
            g_str_equal(node->kernel, place->kernel->name))
            return node;
    result_node *node = &model->profile[model->n_profile++];
    *node = (result_node){
        .node = g_strdup(place->name), .op = g_strdup(place->shape.op->name), .kernel = g_strdup(place->kernel->name)};
    return node;
}

static int slowest_first(const void *first, const void *second)
{
    double a = ((const result_node *)first)->seconds, b = ((const result_node *)second)->seconds;
    return (a < b) - (a > b);
}

static void summarise(const GArray *timings, result_model *model)
{
    model->profile = g_new(result_node, timings->len);
    model->profile_seconds = total_of(timings);
    for (size_t i = 0; i < timings->len; i++) {
        const model_timing *timing = &g_array_index(timings, model_timing, i);
        result_node *node = find_node(model, &timing->place);
        node->count++;
        node->seconds += timing->seconds;
        node->share = node->seconds / model->profile_seconds;
        node->bytes += (uint64_t)op_shape_bytes(&timing->place.shape);
        node->flops += (uint64_t)op_shape_flops(&timing->place.shape);
    }
    qsort(model->profile, model->n_profile, sizeof *model->profile, slowest_first);
}

static void add_track(json_t *trace, const GArray *timings, const char *name)
{
    json_int_t track = (json_int_t)json_array_size(trace) + 1;
    json_array_append_new(trace, json_pack("{ss ss si sI s{ss}}", "ph", "M", "name", "thread_name", "pid", 1, "tid",
                                           track, "args", "name", name));
    for (size_t i = 0; i < timings->len; i++) {
        const model_timing *t = &g_array_index(timings, model_timing, i);
        g_autofree char *shape = op_shape_text(&t->place.shape, ',');
        /* In whole nanoseconds, as Perfetto counts, so that no node seems to overlap the next. */
        double start = round(1e9 * t->start), end = round(1e9 * (t->start + t->seconds));
        json_array_append_new(trace, json_pack("{ss ss ss si sI sf sf s{si so ss}}", "ph", "X", "name", t->place.name,
                                               "cat", t->place.shape.op->name, "pid", 1, "tid", track, "ts",
                                               start / 1e3, "dur", (end - start) / 1e3, "args", "layer", t->place.layer,
                                               "kernel", json_of_text(t->place.kernel->name), "shape", shape));
    }
}

bool profile_pass(model_session *session, const model_request *pass, test_result *r, json_t *trace, GError **error)
{
    g_autoptr(GArray) timings = fastest_pass(session, pass, error);
    if (!timings)
        return false;
    summarise(timings, &r->model);
    if (trace)
        add_track(trace, timings, r->case_id);
    return true;
}
