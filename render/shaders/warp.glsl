// A pinhole's pixels whose rays cross one cell: its four views, warped by disparity.
#include "rays.glsl"
uniform sampler2D top_left;
uniform sampler2D top_right;
uniform sampler2D bottom_left;
uniform sampler2D bottom_right;
uniform vec4 gain;  // brings each one's peak to 1
uniform vec4 cell;  // (u, v) of the top left and the bottom right view
uniform vec4 share; // the positions that this cell draws, least and (excluded) greatest
uniform sampler2D disparities;
uniform vec2 anchor;     // the (u, v) that the disparities were made for
uniform float focal_baseline;
uniform float shift;
uniform float camera_z;
out vec4 result; // colour, and depth or 0

void add(inout vec4 total, sampler2D view, float own_gain, vec2 pixel, float weight) {
    weight *= seen(pixel);
    total += vec4(lookup(view, pixel, size) * own_gain, 1.0) * weight;
}

void main() {
    vec2 offset, pixel;
    if (!find_ray(offset, pixel)) discard;
    if (any(lessThan(offset, share.xy)) || any(greaterThanEqual(offset, share.zw))) discard;

    // Where the point lies in the map depends on its disparity, so iterate.
    float disparity = focus;
    for (int i = 0; i < STEPS; i++) {
        disparity = textureLod(disparities, (pixel - (anchor - offset) * disparity) / size, 0.0).r;
    }
    vec4 moved = pixel.xyxy - (cell - offset.xyxy) * disparity;
    vec2 t = (offset - cell.xy) / max(cell.zw - cell.xy, 1.0);
    vec4 total = vec4(0.0);
    add(total, top_left, gain.x, moved.xy, (1.0 - t.x) * (1.0 - t.y));
    add(total, top_right, gain.y, moved.zy, t.x * (1.0 - t.y));
    add(total, bottom_left, gain.z, moved.xw, (1.0 - t.x) * t.y);
    add(total, bottom_right, gain.w, moved.zw, t.x * t.y);

    float z = focal_baseline / max(disparity + shift, 1e-3);
    float depth = (z - camera_z) / (to_grid * vec3(gl_FragCoord.xy, 1.0)).z;
    result = vec4(total.rgb / total.a, max(depth, 1e-20));
}
