#version 330
// Blending multiplies the trails by this alpha.
uniform float kept;
out vec4 factor;

void main() {
    factor = vec4(kept);
}
