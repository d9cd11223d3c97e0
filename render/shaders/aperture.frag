#version 330 core
// One view's share of a wide aperture. The passes add up, and are divided by their weight.
#include "rays.glsl"
uniform sampler2D view;
uniform float gain; // brings its peak to 1
uniform vec2 place; // the view's (u, v)
uniform float rim;  // the distance in views at which a view's weight reaches 0
out vec4 result;

void main() {
    vec2 offset, pixel;
    if (!find_ray(offset, pixel)) discard;
    pixel -= (place - offset) * focus;
    float weight = clamp(rim - distance(place, offset), 0.0, 1.0) * seen(pixel);
    result = vec4(textureLod(view, pixel / size, 0.0).rgb * gain, 1.0) * weight;
}
