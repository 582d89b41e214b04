/* The numbered tests of a check: which case runs on which kernel and device. Making a plan loads no driver, and the
 * same request gives the same plan on any machine with the same driver. */
#pragma once

#include "check/suite.h"
#include "kernel/kernel.h"

typedef struct {
    const check_suite *suite;
    const dev_info *devices;
    size_t n_devices;
    const GPtrArray *hosted;  /* of op_contract: subjects that run on the host, such as the oracle */
    const GPtrArray *ops;     /* of op_def; NULL or empty: those of the suite */
    const GPtrArray *kernels; /* NULL or empty: the built-in ones */
    const char *shape;        /* pins variables, in place of the suite's listed shapes */
    const GArray *only;       /* of op_case, in place of the suite */
    size_t cases;             /* if not 0, that many for each kernel and device: up to half listed, the rest random */
    uint64_t seed;
} check_request;

/* One kernel's run of tests on one device. */
typedef struct {
    const dev_info *device; /* NULL, as is `kernel`, for a hosted subject */
    const kernel *kernel;
    const op_contract *contract;
    const check_group *group;
    char *refusal;  /* if set, the lane is one test: a skip for this reason */
    GArray *listed; /* of op_case, which come first */
    op_shape pinned;
    size_t first, count; /* among the plan's tests */
} check_lane;

typedef struct {
    GArray *lanes; /* of check_lane, device by device */
    size_t count;
    uint64_t seed;
    char id[17];         /* differs between plans whose tests differ */
    GPtrArray *variants; /* the kernels that it made, at other subgroup sizes */
} check_plan;

/* All that the request points to must outlive the plan. */
check_plan *check_plan_new(const check_request *request, GError **error);
void check_plan_free(check_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_plan, check_plan_free)

/* A lane's case number `slot`, from 0. Fails with the reason for a skip if there is none. */
bool check_plan_case(const check_plan *plan, const check_lane *lane, size_t slot, op_case *c, GError **error);

/* For check_plan_new(): lists a lane's cases, and returns how many random ones follow. */
size_t check_lane_fill(const check_plan *plan, const check_request *request, check_lane *lane);
