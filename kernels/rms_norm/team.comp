#version 450
#include "team_norm.glsl"
