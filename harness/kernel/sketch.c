#include "kernel/sketch.h"

shader_sketch *sketch_new(void)
{
    shader_sketch *sketch = g_new(shader_sketch, 1);
    *sketch = (shader_sketch){.interface = {.entries = g_ptr_array_new(),
                                            .resources = g_array_new(false, false, sizeof(dev_resource)),
                                            .arguments = g_array_new(false, false, sizeof(dev_argument))},
                              .constants = g_array_new(false, false, sizeof(sketch_constant)),
                              .undefined_names = g_ptr_array_new()};
    g_array_set_clear_func(sketch->interface.resources, dev_resource_clear);
    return sketch;
}

void sketch_free(shader_sketch *sketch)
{
    if (!sketch)
        return;
    dev_resource_clear(&sketch->interface.push);
    g_ptr_array_unref(sketch->interface.entries);
    g_array_unref(sketch->interface.resources);
    g_array_unref(sketch->interface.arguments);
    g_array_unref(sketch->constants);
    g_ptr_array_unref(sketch->undefined_names);
    g_free(sketch);
}
