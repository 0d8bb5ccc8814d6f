#version 330
// The finished picture, moved left by `shift` pixels.
uniform sampler2D picture;
uniform int shift;
out vec4 color;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) + ivec2(shift, 0);
    color = texelFetch(picture, min(texel, textureSize(picture, 0) - 1), 0);
}
