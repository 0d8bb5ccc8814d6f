#version 330
// From linear light to the screen: background, glow, tone mapping, sRGB and dither.
#include "render/light.glsl"
#ifndef SUPERSAMPLE
#define SUPERSAMPLE 1
#define GLOW 1
#define INK 0
#endif

uniform sampler2D halo;
uniform vec2 pixels;
uniform vec3 background;
uniform float exposure;
uniform float glow;
uniform float dim;
uniform float shift;  // pixels by which the picture moves left
out vec4 color;

const float KNEE = 0.75;

// Linear up to the knee. Beyond it the hue is kept, and only a great excess turns it white.
vec3 tone_mapped(vec3 light) {
    float peak = max(max(light.r, light.g), max(light.b, KNEE));
    float shoulder = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    float excess = max(peak - 1.0, 0.0);
    return shoulder * mix(light * (1.0 / peak), vec3(1.0), excess / (excess + 12.0));
}

vec3 developed(vec4 light, vec3 haze) {
    vec3 behind = background * max(1.0 - light.a, 0.0);
    return INK == 1 ? behind + light.rgb / max(light.a, 1.0) : tone_mapped(behind + light.rgb + haze);
}

// IEC 61966-2-1. A fit in the fourth root stands in for the power, to a fiftieth of an 8-bit level.
vec3 srgb(vec3 light) {
    vec3 root = sqrt(sqrt(light));
    vec3 curve = -0.064773 + root * (0.196911 + root * (1.121908 + root * (-0.336072 + root * 0.082103)));
    return mix(curve, 12.92 * light, lessThan(light, vec3(0.0031308)));
}

void main() {
    vec2 pixel = min(gl_FragCoord.xy + vec2(shift, 0.0), pixels - 0.5);
    vec3 haze = vec3(0.0);
#if GLOW
    haze = textureLod(halo, pixel * (1.0 / pixels), 0.0).rgb * (0.5 * glow * exposure);
#endif
    ivec2 first = ivec2(pixel) * SUPERSAMPLE;
    vec3 sum = vec3(0.0);
    for (int k = 0; k < SUPERSAMPLE * SUPERSAMPLE; k++) {
        sum += developed(exposure * light_at(first + ivec2(k % SUPERSAMPLE, k / SUPERSAMPLE)), haze);
    }
    vec3 light = mix(background, sum / float(SUPERSAMPLE * SUPERSAMPLE), dim);

    // Roberts's R2 sequence. Under half a level, so that a flat color keeps its exact value.
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    color = vec4(srgb(light) + dither * (0.9 / 255.0), 1.0);
}
