// A storage buffer as an array.
#pragma once

// clang-format off
#define INPUT(slot, type, name) layout(binding = slot) readonly buffer name##_block { type name[]; }
#define OUTPUT(slot, type, name) layout(binding = slot) buffer name##_block { type name[]; }
// clang-format on
