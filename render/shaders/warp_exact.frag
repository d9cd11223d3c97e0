#version 330 core
// The warp with a Catmull-Rom filter, computed in floats so that every GPU agrees.
#define STEPS 3

vec4 cubic(float t) {
    return (((vec4(-0.5, 1.5, -1.5, 0.5) * t + vec4(1.0, -2.5, 2.0, -0.5)) * t
        + vec4(-0.5, 0.0, 0.5, 0.0)) * t) + vec4(0.0, 1.0, 0.0, 0.0);
}

vec3 lookup(sampler2D view, vec2 pixel, vec2 extent) {
    vec2 first = floor(pixel - 0.5);
    vec4 across = cubic(pixel.x - 0.5 - first.x);
    vec4 down = cubic(pixel.y - 0.5 - first.y);
    vec3 colour = vec3(0.0);
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            ivec2 place = clamp(ivec2(first) + ivec2(x - 1, y - 1), ivec2(0), ivec2(extent) - 1);
            colour += texelFetch(view, place, 0).rgb * (across[x] * down[y]);
        }
    }
    return colour;
}

#include "warp.glsl"
