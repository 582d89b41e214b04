/* A shape's operands on a device, in enough copies to stay cold, shared by all the kernels that are timed on them. */
#pragma once

#include "bench/sampler.h"
#include "kernel/launch.h"

typedef struct stage stage;

/* The launcher, the data and `flush` (see rotation_new()) must outlive the stage. */
stage *stage_new(launcher *l, const op_data *data, dev_list *flush);
void stage_free(stage *s);

rotation *stage_rotation(const stage *s);

/* One kernel's view of a stage. */
typedef struct stage_role stage_role;

/* Uploads what the kernel needs and no earlier one did, such as its own layout of the weights. */
stage_role *stage_cast(stage *s, const kernel *k, GError **error);
void stage_role_free(stage_role *role);

/* A series that is not yet prepared. The role must outlive it. */
series stage_series(const stage_role *role, bool cold);
