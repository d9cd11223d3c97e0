#version 330 core
// The warp with the texture unit's bilinear filter, for a camera on the move.
#define STEPS 1

vec3 lookup(sampler2D view, vec2 pixel, vec2 extent) {
    return textureLod(view, pixel / extent, 0.0).rgb;
}

#include "warp.glsl"
