#version 330 core
// One Gaussian an instance: its ellipse on the screen and its colour.
in vec2 corner;
in float tagged_row;        // the bits of 2.0, with the Gaussian's row in the low ones
uniform sampler2D geometry; // 4 texels a Gaussian: mean and opacity, then its three scaled axes
uniform sampler2D colours;  // `bands` texels a Gaussian
uniform int bands;
uniform int row_bits;       // a texture's row holds 2^row_bits Gaussians
uniform int antialiased;
uniform mat3 rotation;
uniform vec3 eye;
uniform vec4 intrinsics;
uniform vec2 size;
flat out vec4 colour; // with opacity
flat out vec3 centre; // pixel x and y, and camera z
flat out vec4 whiten; // rows of the matrix that takes pixel offsets to standard deviations

ivec2 slot;

vec4 fetch(sampler2D table, int texels, int k) {
    return texelFetch(table, ivec2(slot.x * texels + k, slot.y), 0);
}

vec3 band(int k) {
    return fetch(colours, bands, k).rgb;
}

vec3 shade(vec3 d) {
    float x = d.x, y = d.y, z = d.z, xx = x * x, yy = y * y, zz = z * z;
    vec3 sum = 0.5 + 0.28209479 * band(0);
    if (bands > 1) {
        sum += 0.48860251 * (z * band(2) - y * band(1) - x * band(3));
    }
    if (bands > 4) {
        sum += 1.09254843 * (x * y * band(4) - y * z * band(5) - x * z * band(7))
            + (0.94617470 * zz - 0.31539157) * band(6) + 0.54627422 * (xx - yy) * band(8);
    }
    if (bands > 9) {
        sum += -0.59004359 * (y * (3.0 * xx - yy) * band(9) + x * (xx - 3.0 * yy) * band(15))
            + 2.89061144 * x * y * z * band(10)
            + (0.45704580 - 2.28522900 * zz) * (y * band(11) + x * band(13))
            + z * (1.86588166 * zz - 1.11952900) * band(12)
            + 1.44530572 * z * (xx - yy) * band(14);
    }
    return max(sum, 0.0);
}

void main() {
    int row = floatBitsToInt(tagged_row) & 0x1fffffff;
    slot = ivec2(row & ((1 << row_bits) - 1), row >> row_bits);
    vec4 head = fetch(geometry, 4, 0);
    vec3 local = rotation * (head.xyz - eye);
    vec2 focal = intrinsics.xy, principal = intrinsics.zw, slope = local.xy / local.z;
    centre = vec3(focal * slope + principal, local.z);

    mat3 axes = transpose(rotation * mat3(
        fetch(geometry, 4, 1).xyz, fetch(geometry, 4, 2).xyz, fetch(geometry, 4, 3).xyz));
    slope = clamp(slope, -(principal + 0.15 * size) / focal, (1.15 * size - principal) / focal);
    vec3 a = (axes[0] - slope.x * axes[2]) * (focal.x / local.z);
    vec3 b = (axes[1] - slope.y * axes[2]) * (focal.y / local.z);
    float xx = dot(a, a), xy = dot(a, b), yy = dot(b, b);
    float sharp = dot(cross(a, b), cross(a, b)); // xx yy - xy², without the cancellation
    float det = sharp + 0.3 * (xx + yy + 0.3);
    float opacity = antialiased == 1 ? head.w * sqrt(sharp / det) : head.w;
    // A draft's order was made for an earlier camera, so some may have passed behind this one.
    if (!(opacity >= 1.0 / 255.0) || isinf(det) || local.z < 0.009) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
    }

    float half_gap = 0.5 * (xx - yy), spread = length(vec2(half_gap, xy));
    float variance = 0.5 * (xx + yy) + 0.3 + spread;
    vec2 major = half_gap > 0.0 ? vec2(spread + half_gap, xy) : vec2(xy, spread - half_gap);
    major = spread > 1e-12 ? normalize(major) : vec2(1.0, 0.0);
    vec2 minor = vec2(-major.y, major.x);
    vec2 sigma = sqrt(vec2(variance, det / variance));
    whiten = vec4(major / sigma.x, minor / sigma.y);
    colour = vec4(shade(normalize(head.xyz - eye)), opacity);

    // Out to where alpha falls below 1/255, and a little for the rasteriser's rounding.
    vec2 extent = corner * (sigma * sqrt(2.0 * log(255.0 * opacity)) + 0.01);
    vec2 pixel = centre.xy + major * extent.x + minor * extent.y;
    gl_Position = vec4(2.0 * pixel / size - 1.0, 0.0, 1.0);
}
