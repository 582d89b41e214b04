#include "bench/profile.h"

#include "op/shape.h"
#include "report/document.h"

/* The fastest of a few passes is kept, as the least disturbed. */
enum { PASSES = 5 };
static const double ENOUGH_SECONDS = 0.25;

typedef struct {
    const model_place *place;
    size_t count;
    double seconds, bytes, flops;
} part;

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

static part *find_part(GArray *parts, const model_place *place)
{
    for (part *p = (part *)parts->data; p < (part *)parts->data + parts->len; p++)
        if (p->place->kernel == place->kernel && g_str_equal(p->place->name, place->name))
            return p;
    g_array_append_vals(parts, &(part){place}, 1);
    return &g_array_index(parts, part, parts->len - 1);
}

static int dearest_first(const void *first, const void *second)
{
    double a = ((const part *)first)->seconds, b = ((const part *)second)->seconds;
    return (a < b) - (a > b);
}

static json_t *summarise(const GArray *timings)
{
    g_autoptr(GArray) parts = g_array_sized_new(false, false, sizeof(part), 1);
    for (size_t i = 0; i < timings->len; i++) {
        const model_timing *timing = &g_array_index(timings, model_timing, i);
        part *p = find_part(parts, &timing->place);
        p->count++;
        p->seconds += timing->seconds;
        p->bytes += op_shape_bytes(&timing->place.shape);
        p->flops += op_shape_flops(&timing->place.shape);
    }
    g_array_sort(parts, dearest_first);
    json_t *profile = json_array();
    double total = total_of(timings);
    for (const part *p = (part *)parts->data; p < (part *)parts->data + parts->len; p++)
        json_array_append_new(
            profile, json_pack("{ss ss so sI so so sI sI}", "node", p->place->name, "op", p->place->shape.op->name,
                               "kernel", document_text(p->place->kernel->name), "count", (json_int_t)p->count,
                               "seconds", document_number(p->seconds), "share", document_number(p->seconds / total),
                               "bytes", (json_int_t)p->bytes, "flops", (json_int_t)p->flops));
    return profile;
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
                                               "kernel", document_text(t->place.kernel->name), "shape", shape));
    }
}

bool profile_pass(model_session *session, const model_request *pass, const char *name, json_t *result, json_t *trace,
                  GError **error)
{
    g_autoptr(GArray) timings = fastest_pass(session, pass, error);
    if (!timings)
        return false;
    json_object_set_new(result, "profile", summarise(timings));
    json_object_set_new(result, "profile_seconds", document_number(total_of(timings)));
    if (trace)
        add_track(trace, timings, name);
    return true;
}
