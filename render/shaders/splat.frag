#version 330 core
flat in vec4 colour;
flat in vec3 centre;
flat in vec4 whiten;
layout(location = 0) out vec4 blended_colour;
layout(location = 1) out vec4 blended_depth;

void main() {
    vec2 offset = gl_FragCoord.xy - centre.xy;
    vec2 deviations = vec2(dot(whiten.xy, offset), dot(whiten.zw, offset));
    float alpha = min(0.999, colour.a * exp(-0.5 * dot(deviations, deviations)));
    if (alpha < 1.0 / 255.0) discard;
    blended_colour = vec4(colour.rgb, 1.0) * alpha;
    blended_depth = vec4(centre.z, 0.0, 0.0, 1.0) * alpha;
}
