/* Oclgrind's scripts cannot make an image, so one that lies over a buffer becomes a pointer to that buffer. */
#pragma once

#include "sanitize/host_launch.h"

/* The source for a dispatch, with its lines in their places. Without images it is a copy. */
char *oclgrind_images_replace(const char *source, const host_dispatch *dispatch, GError **error);
