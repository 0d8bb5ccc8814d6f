#version 330
// The four corners of a board, a pixel farther out so that pixels across its edge are drawn too.
#include "render/camera.glsl"
#include "render/images.glsl"

uniform ivec2 board_size, board_corner;
out vec2 place;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = corner * vec2(board_size) + (2.0 * corner - 1.0) / pixels_per_unit;
    vec3 middle = 0.5 * torus;
    gl_Position = to_clip(image_of(middle - camera_center) - middle + vec3(place + vec2(board_corner), 0.0));
}
