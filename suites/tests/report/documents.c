#include "documents.h"

json_t *made_document(const char *command, const char *device_name, const char *kind)
{
    json_t *made = json_pack("{si ss ss si s[] s[]}", "format", 1, "command", command, "command_line", HOSTILE, "seed",
                             1, "devices", "results");
    json_array_append_new(json_object_get(made, "devices"),
                          json_pack("{ss ss ss ss ss ss s{sf sf sf}}", "id", "vulkan:0", "api", "vulkan", "name",
                                    device_name, "driver", "d", "driver_version", "1", "kind", kind, "ceilings",
                                    "read_gb_per_s", 3000.0, "f32_gflop_per_s", 60000.0, "dispatch_seconds", 2e-6));
    return made;
}

static json_t *add(json_t *document, const char *id, const char *name, const char *status, json_t *fields)
{
    json_t *result = json_pack("{ss ss ss ss ss}", "case", id, "op", "softmax", "kernel", name, "device", "vulkan:0",
                               "status", status);
    json_object_update_new(result, fields);
    json_array_append_new(json_object_get(document, "results"), result);
    return result;
}

json_t *made_timing(json_t *document, const char *shape, const char *name, double seconds, double spread,
                    double yardstick)
{
    double relative = seconds / yardstick;
    return add(document, shape, name, "pass",
               json_pack("{ss sf sf sf sf sf sf sf si si sf sf}", "shape", shape, "cpu_seconds", relative, "seconds",
                         seconds, "seconds_low", seconds * (1 - spread), "seconds_high", seconds * (1 + spread),
                         "yardsticks", relative, "yardsticks_low", relative * (1 - spread), "yardsticks_high",
                         relative * (1 + spread), "bytes", 1 << 20, "flops", 1 << 19, "gb_per_s", 100 / seconds,
                         "gflop_per_s", 50 / seconds));
}

json_t *made_verdict(json_t *document, int seed, const char *name, const char *status, double ulp)
{
    g_autofree char *id = g_strdup_printf("softmax:rows=2:cols=%d:uniform:%d", 4 << seed, seed);
    return add(document, id, name, status,
               json_pack("{sf sf sf sf sf si s[iii]}", "max_ulp", ulp, "mean_ulp", ulp / 4, "bound_used", ulp / 100,
                         "max_error", ulp * 1e-7, "max_bound", 1e-5, "length", 4 << seed, "ulp_histogram", 9, 4, 1));
}

void made_save(json_t *document, const char *name)
{
    ck_assert_int_eq(json_dump_file(document, test_scratch(name), 0), 0);
    json_decref(document);
}
