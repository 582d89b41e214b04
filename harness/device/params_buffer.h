/* The buffer in which a list's commands keep their params. Commands with the same pipeline and params share a block, so
 * that a model's layers find it in the device's cache, and the host has little to write. */
#pragma once

#include "device/backend.h"

bool dev_has_params_at(const dev_command *command, size_t slot);

/* Gives every params slot of the list its span, and stores its block. */
bool dev_place_params(dev_list *list, GError **error);

/* Puts a slot's params into the host's copy of its block. */
void dev_store_params(dev_params_buffer *params, const dev_command *command, size_t slot);

/* Whether commands that share a block have been given different params, and so must be placed anew. */
bool dev_params_have_parted(const dev_list *list);

/* Writes what was stored to the device. */
bool dev_flush_params(dev_params_buffer *params, GError **error);
