/* The parts of WGSL's row in the table of languages that have files of their own. */
#pragma once

#include "kernel/language.h"
#include "kernel/request.h"

/* wgsl.c */
void wgsl_read_interface(const outline *source, const char *entry, dev_interface *shader);

/* wgsl_sketch.c */
bool wgsl_sketch(const dev_program *program, shader_sketch *sketch, GError **error);

/* wgsl_directives.c */
char *wgsl_prepare(const program_request *request, const char *original, GError **error);
bool wgsl_check_demands(const outline *source, const char *refusal, const dev_info *device, GError **error);

/* wgsl_overrides.c */
const char *wgsl_override_name(const outline_item *item); /* NULL for any other item */
bool wgsl_set_constants(const program_request *request, dev_program *program, GError **error);

/* Tells the outline the values that the manifest gives to overrides. Fails if one that is used has no value. */
bool wgsl_apply_overrides(const program_request *request, const outline *source, GError **error);

/* The index of the first argument of an attribute, or -1. */
static inline gssize wgsl_attribute(const GArray *head, const char *name)
{
    gssize at = token_find_pair(head, "@", name);
    return at < 0 ? -1 : at + 3;
}
