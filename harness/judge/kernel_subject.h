/* A manifest on a device, as a subject. Its context is a launcher. */
#pragma once

#include "judge/subject.h"
#include "kernel/launch.h"

/* The kernel must outlive the subject. */
test_subject subject_of_kernel(const kernel *k, const dev_info *device);

/* The same, already open. */
test_subject subject_on_launcher(const kernel *k, launcher *l);

/* Makes it the subject of another kernel, on the same device. */
void subject_set_kernel(test_subject *s, const kernel *k);
