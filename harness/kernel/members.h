/* The params that a [params] section sets by name. */
#pragma once

#include "kernel/expression.h"
#include "kernel/request.h"

/* Which value goes where in a command's params. It points into no kernel, so that kernels of one hash can share it. */
typedef struct {
    uint32_t setting, item;
    dev_param_type type;
    uint32_t offset;
} member_source;

/* Finds a value for each scalar of the shader's params, and tells the program where its blocks lie. Returns an array
 * of member_source. A disagreement is ERROR_INPUT, with the manifest's line. */
GArray *members_assign(const program_request *request, const dev_interface *shader, dev_program *program,
                       GError **error);

bool members_store(const pass *p, const GArray *sources, const expression_scope *scope, uint8_t *params,
                   GError **error);
