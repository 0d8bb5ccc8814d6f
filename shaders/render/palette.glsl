uniform sampler2D palette;
uniform float gain;  // of the target that is drawn into

vec3 palette_color(float place) {
    float last = float(textureSize(palette, 0).x - 1);
    return texelFetch(palette, ivec2(clamp(place, 0.0, 1.0) * last + 0.5, 0), 0).rgb;
}
