// What every portable GLSL kernel starts with. One source serves Vulkan, OpenGL ES 3.1 and WebGPU, so these kernels
// use no extension, no subgroup and no type but 32-bit ones, and never rely on arithmetic with infinity or NaN.
#include "bindings.glsl"

#ifndef GROUP
#define GROUP 64u
#endif
layout(local_size_x = GROUP) in;

const float LOWEST = -3.402823466e38;
const uint MINUS_INFINITY = 0xFF800000u; // as bits

uint lane()
{
    return gl_LocalInvocationID.x;
}

// A grid is folded at 65,535 workgroups, so its last row may run past the work.
uint group_index()
{
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

uint global_index()
{
    return group_index() * GROUP + lane();
}
