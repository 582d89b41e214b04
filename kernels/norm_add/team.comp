#version 450
#define ADDS
#include "team_norm.glsl"
