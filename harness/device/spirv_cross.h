/* What is done with SPIRV-Cross, which is loaded at run time. */
#pragma once

#include "device/spirv.h"

#include <spirv_cross/spirv_cross_c.h>

/* clang-format off */
#define SPIRV_CROSS_FUNCTIONS(X) \
    X(compiler_compile) X(compiler_create_compiler_options) X(compiler_create_shader_resources) \
    X(compiler_create_shader_resources_for_active_variables) X(compiler_get_active_interface_variables) \
    X(compiler_get_buffer_block_decorations) X(compiler_get_constant_handle) X(compiler_get_declared_capabilities) \
    X(compiler_get_declared_struct_size) X(compiler_get_decoration) X(compiler_get_entry_points) \
    X(compiler_get_execution_mode_argument_by_index) X(compiler_get_member_decoration) X(compiler_get_name) \
    X(compiler_get_type_handle) X(compiler_get_work_group_size_specialization_constants) X(compiler_has_decoration) \
    X(compiler_install_compiler_options) X(compiler_options_set_uint) X(compiler_set_decoration) \
    X(compiler_set_enabled_interface_variables) X(compiler_set_entry_point) X(constant_get_scalar_u32) \
    X(context_create) X(context_create_compiler) X(context_destroy) X(context_get_last_error_string) \
    X(context_parse_spirv) X(resources_get_resource_list_for_type) X(type_array_dimension_is_literal) \
    X(type_get_array_dimension) X(type_get_basetype) X(type_get_bit_width) X(type_get_columns) \
    X(type_get_member_type) X(type_get_num_array_dimensions) X(type_get_num_member_types) X(type_get_vector_size) \
    X(compiler_get_member_name) X(compiler_has_member_decoration) X(type_get_base_type_id)
/* clang-format on */

typedef struct {
#define X(name) __typeof__(spvc_##name) *(name);
    SPIRV_CROSS_FUNCTIONS(X)
#undef X
} spirv_cross_functions;
extern spirv_cross_functions spvc;

/* Loads the library. The context owns all that the library returns. */
spvc_context spirv_cross_new(GError **error);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(spvc_context, spvc.context_destroy, NULL)

/* These two return NULL for a failure, and leave its cause in the context. The second returns the variables that the
 * entry point uses. */
spvc_compiler spirv_cross_parse(spvc_context context, const spirv_module *module, spvc_backend backend);
spvc_set spirv_cross_enter(spvc_compiler compiler, const char *entry);

/* spirv_reflect.c: reads a program's interface. Fails with ERROR_INPUT if the code is damaged. */
bool spirv_reflect(const dev_program *program, dev_interface *interface, GError **error);

/* spirv_members.c: an array of dev_member, or NULL, as dev_resource has it. */
GArray *spirv_members(spvc_compiler compiler, spvc_type_id block);
