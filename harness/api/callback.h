/* A library user's callback, as a subject of trials. */
#pragma once

#include "api/assay.h"
#include "judge/trial.h"

typedef struct {
    op_contract contract; /* first, so that a plan's lane leads back here */
    char *name;
    assay_callback *run;
    void *user;
} api_kernel;

api_kernel *api_kernel_new(const char *op, const char *name, const char *declarations, assay_callback *run, void *user,
                           GError **error);
void api_kernel_free(api_kernel *k);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(api_kernel, api_kernel_free)

test_subject api_kernel_subject(const api_kernel *k);
