#include "model/place.h"

#include "op/shape.h"

json_t *place_json(const model_place *place)
{
    const kernel *k = place->kernel;
    g_autofree char *shape = op_shape_text(&place->shape, ',');
    g_autofree char *rounds = k ? op_contract_roundings(&k->contract) : NULL;
    return json_pack("{ss so ss* ss* ss ss}", "op", place->shape.op->name, "kernel",
                     json_of_text(k ? k->name : "oracle"), "kernel_hash", k ? k->hash : NULL, "rounds", rounds, "name",
                     place->name, "shape", shape);
}

json_t *place_located_json(const model_place *place)
{
    json_t *node = place_json(place);
    json_object_set_new(node, "layer", json_integer(place->layer));
    return node;
}

char *place_text(const json_t *node)
{
    const char *name = "", *op = "", *kernel_name = "", *shape = "";
    int number = -1;
    json_unpack((json_t *)node, "{ss ss ss ss si}", "name", &name, "op", &op, "kernel", &kernel_name, "shape", &shape,
                "layer", &number);
    g_autofree char *layer = number < 0 ? g_strdup("") : g_strdup_printf("layer %d, ", number);
    return g_strdup_printf("%snode '%s' (op %s, kernel %s) at %s", layer, name, op, kernel_name, shape);
}
