#version 330
// The four corners of a board.
#include "render/camera.glsl"

uniform ivec2 board_size;
out vec2 place;

void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * vec2(board_size);
    gl_Position = to_clip(vec3(place, 0.0));
}
