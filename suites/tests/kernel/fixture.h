/* What the tests of kernels share. All that these return lasts as long as the test. */
#pragma once

#include "judge/kernel_subject.h"
#include "judge/trial.h"
#include "op/shape.h"
#include "support.h"

/* The test's one launcher: on a device, or on an API's first. */
launcher *fixture_launcher_on(const dev_info *info);
launcher *fixture_launcher(dev_api api);

/* A device's description, which a test may change to stand for a lesser device. */
dev_info *fixture_device(launcher *l);

/* Writes k.ini in the scratch folder and loads it. */
kernel *fixture_load(const char *manifest);

/* Why that manifest does not load, with paths from the scratch folder. It must be ERROR_INPUT. */
const char *fixture_refusal(const char *manifest);

op_shape fixture_shape(const kernel *k, const char *text);

/* The verdict on a case of uniform values. */
test_verdict fixture_judge(launcher *l, const kernel *k, const char *shape);
#define ASSERT_PASSES(l, k, shape)                                                                                     \
    do {                                                                                                               \
        test_verdict verdict_ = fixture_judge(l, k, shape);                                                            \
        ck_assert_msg(verdict_.status == STATUS_PASS, "%s: %s", status_names[verdict_.status], verdict_.message);      \
    } while (0)

/* A launch on new buffers of zeros, scratch included. */
const launch *fixture_launch(launcher *l, const kernel *k, const char *shape);

/* Its commands. */
GArray *fixture_plan(launcher *l, const launch *what);

/* Why it cannot be planned. The error must have that code. */
const char *fixture_failure(launcher *l, const kernel *k, const char *shape, error_code code);

/* The text with the one place where `old` stands replaced. An empty `old` changes nothing. */
const char *fixture_edit(const char *text, const char *old, const char *replacement);

/* A file of docs/examples/. */
const char *fixture_example(const char *path);

/* Compiles GLSL into a .spv file in the scratch folder. */
void fixture_write_spirv(const char *name, const char *glsl, uint32_t version);
