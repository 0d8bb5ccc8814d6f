uniform sampler2D palette;
uniform float gain;  // of the target that is drawn into

// A place of -2^20 or less is a color of its own, as 24 bits of sRGB. So a trail can record it.
vec3 palette_color(float place) {
    if (place <= -1048576.0) {
        vec3 srgb = vec3((ivec3(int(place / -1048576.0) - 1) >> ivec3(16, 8, 0)) & 255) / 255.0;
        return mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThan(srgb, vec3(0.04045)));
    }
    float last = float(textureSize(palette, 0).x - 1);
    return texelFetch(palette, ivec2(clamp(place, 0.0, 1.0) * last + 0.5, 0), 0).rgb;
}
