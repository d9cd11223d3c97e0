// A pixel's ray in a light field; see core/rays.py. VisPy needs one declaration a line.
uniform mat3 to_grid;
uniform mat3 to_pixel;
uniform vec2 reach;  // the grid runs from -reach to reach, in views
uniform vec2 size;   // of a view, in pixels
uniform float focus; // disparity of the focal plane

// A ray that misses the grid is replaced by the nearest that meets it on the focal plane.
// Returns false if no view saw it.
bool find_ray(out vec2 offset, out vec2 pixel) {
    vec3 own = vec3(gl_FragCoord.xy, 1.0);
    vec3 crossing = to_grid * own;
    vec2 wanted = crossing.xy / crossing.z;
    offset = clamp(wanted, -reach, reach);
    pixel = (to_pixel * own).xy / crossing.z - (offset - wanted) * focus;
    return crossing.z > 0.0 && pixel == clamp(pixel, vec2(0.0), size);
}

// Nearly 0 outside a view, so that a neighbour that saw the point takes over.
float seen(vec2 pixel) {
    vec2 room = min(pixel, size - pixel) + 0.5;
    return clamp(min(room.x, room.y), 1e-4, 1.0);
}
