/* A library user's callback, as a subject. */
#pragma once

#include "api/assay.h"
#include "judge/subject.h"

typedef struct {
    op_contract contract;
    char *name;
    assay_callback *run;
    void *user;
} api_kernel;

api_kernel *api_kernel_new(const char *op, const char *name, const char *declarations, assay_callback *run, void *user,
                           GError **error);
void api_kernel_free(api_kernel *k);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(api_kernel, api_kernel_free)

/* The place where callbacks run, under the user's name for it. */
document_device api_device(const char *name);

/* `number` is the kernel's turn among its session's. */
test_subject api_kernel_subject(const api_kernel *k, const char *device, unsigned number);
