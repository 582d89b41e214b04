/* A loop that must be unrolled: its arrays then stay in registers, and its loads are in flight together. */
#pragma once

#extension GL_EXT_control_flow_attributes : require
#define FOR_UNROLLED(control) [[unroll]] for (control)
