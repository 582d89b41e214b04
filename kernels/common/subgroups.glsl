/* A workgroup of SUBGROUPS subgroups, each of LANES lanes. A manifest sets LANES=subgroup_size. */
#pragma once

#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "bindings.glsl"
#include "unroll.glsl"

#define THREADS (SUBGROUPS * LANES)
#define LANE gl_SubgroupInvocationID
#define THREAD (gl_SubgroupID * LANES + LANE)

layout(local_size_x = THREADS) in;
