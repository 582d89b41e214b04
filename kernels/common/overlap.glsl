/* Lets a dispatch start while the one before it still runs, with a counter in place of the barrier between them.
 *
 * A kernel's manifest binds `overlap`. All invocations call await_inputs() before they read what a dispatch has written
 * or write anything, and announce_outputs() at their end. Such buffers are FRESH_INPUT and FRESH_OUTPUT. All this is
 * nothing unless the kernel runs with the setting overlap=1, under which ASSAY_OVERLAP is that binding's number. */
#pragma once

#include "bindings.glsl"

#ifdef ASSAY_OVERLAP
#extension GL_KHR_memory_scope_semantics : require

// clang-format off
#define FRESH_INPUT(slot, type, name) layout(binding = slot) coherent readonly buffer name##_block { type name[]; }
#define FRESH_OUTPUT(slot, type, name) layout(binding = slot) coherent buffer name##_block { type name[]; }
// clang-format on

/* A counter falls from UNDONE to 0 as its dispatch's workgroups end. harness/kernel/overlap.h has the same layout. */
layout(binding = ASSAY_OVERLAP) coherent buffer Counters
{
    uint awaited_counter;
    layout(offset = 256) uint own_counter;
};
const uint UNDONE = 1u << 30, GAVE_UP = 1u << 31;

/* Vulkan does not promise that the awaited workgroups run meanwhile, so the wait must end. */
const uint MOST_POLLS = 50000;
shared uint last_polled;

/* False if this workgroup or one before it has given up. The caller must then return at once. */
bool await_inputs()
{
    if (gl_LocalInvocationIndex == 0) {
        uint left, polls = 0;
        do
            left = atomicLoad(awaited_counter, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
        while (left != 0 && left < GAVE_UP && ++polls < MOST_POLLS);
        if (left != 0)
            atomicOr(own_counter, GAVE_UP);
        last_polled = left;
    }
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease);
    return last_polled == 0;
}

/* Each workgroup takes off 1, and the first also what the others leave. So no dispatch needs another's size. */
void announce_outputs()
{
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    uint others = gl_NumWorkGroups.x * gl_NumWorkGroups.y * gl_NumWorkGroups.z - 1;
    uint share = gl_WorkGroupID == uvec3(0) ? UNDONE - others : 1;
    if (gl_LocalInvocationIndex == 0)
        atomicAdd(own_counter, -share, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
#else
#define FRESH_INPUT INPUT
#define FRESH_OUTPUT OUTPUT
#define await_inputs() true
#define announce_outputs()
#endif
