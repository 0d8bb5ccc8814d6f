#version 330
// From linear light to the screen: background, glow, tone mapping, sRGB and dither.
#include "render/light.glsl"
#include "render/plane.glsl"
#ifndef SUPERSAMPLE
#define SUPERSAMPLE 1
#define GLOW 1
#define INK 0
#define CUT_OFF 1
#define ALPHA 1
#define MARKS 1
#define HAS_GROUND 1
#endif
#if HAS_GROUND
#include "render/ground.glsl"
#endif

uniform sampler2D halo;
uniform vec2 halo_spread;
uniform float halo_weight;
uniform vec2 pixels;
uniform float pixels_per_unit;  // of the supersampled light
uniform vec3 background;
uniform float exposure;
uniform float glow;
uniform float unmixing;  // the share of white that is taken out where many marks overlap
uniform float dim;
uniform vec2 shift;  // pixels by which the picture moves left and down
out vec4 color;

const float KNEE = 0.75;
const float MAX_WHITENING = 0.06;

float least(vec3 color) {
    return min(color.r, min(color.g, color.b));
}

float greatest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// Linear up to the knee. Beyond it the hue is kept, and a great excess only makes it paler.
vec3 tone_mapped(vec3 light) {
    float peak = max(greatest(light), KNEE);
    float shoulder = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    float excess = max(peak - 1.0, 0.0);
    return shoulder * mix(light * (1.0 / peak), vec3(1.0), MAX_WHITENING * excess / (excess + 3.0));
}

// The sum of several hues is mostly white. Taking some of that out brings back the one that leads.
vec3 less_white(vec3 light, float white) {
    float peak = greatest(light);
    return (light - white) * (peak / max(peak - white, 1e-20));
}

// Mixed in the square root of light, as the eye sees it; in linear light a thin line all but vanishes.
vec3 inked(vec4 ink, vec3 paper) {
    vec3 own = max(ink.rgb, 0.0) / max(ink.a, 1e-6);
    vec3 root = mix(sqrt(paper), sqrt(own), clamp(ink.a, 0.0, 1.0));
    return root * root;
}

vec3 composited(vec4 light, vec3 haze, vec3 paper) {
    float overlap = max(light.a, 1.0);
    light *= exposure;
    if (INK == 1) return inked(light, paper);
    vec3 behind = paper * max(1.0 - light.a, 0.0);
    vec3 own = less_white(light.rgb, unmixing * least(light.rgb) * (1.0 - 1.0 / overlap)) + haze;
    return HAS_GROUND == 1 ? min(behind + tone_mapped(own), 1.0) : tone_mapped(behind + own);
}

// IEC 61966-2-1. A fit in the fourth root stands in for the power, to a fiftieth of an 8-bit level.
vec3 srgb(vec3 light) {
    vec3 root = sqrt(sqrt(light));
    vec3 curve = -0.064773 + root * (0.196911 + root * (1.121908 + root * (-0.336072 + root * 0.082103)));
    return mix(curve, 12.92 * light, lessThan(light, vec3(0.0031308)));
}

// How much of a pixel lies in the part of a torus that is shown.
float share_shown(vec2 pixel) {
    vec2 inside = shown_half - abs(plane_at(pixel / pixels * 2.0 - 1.0));
    vec2 share = clamp(inside * (pixels_per_unit / float(SUPERSAMPLE)) + 0.5, 0.0, 1.0);
    return share.x * share.y;
}

void main() {
    vec2 pixel = min(gl_FragCoord.xy + shift, pixels - 0.5);
    vec3 haze = vec3(0.0);
#if GLOW
    vec4 blurred = textureLod(halo, (pixel / pixels - 0.5) / halo_spread + 0.5, 0.0);
    haze = (blurred.rgb - 0.85 * max(least(blurred.rgb) - blurred.a, 0.0)) * (0.5 * halo_weight * glow * exposure);
#endif
    vec3 paper = background;
#if HAS_GROUND
    vec4 field = ground_at(plane_at(pixel / pixels * 2.0 - 1.0));
    paper = mix(paper, min(field.rgb * exposure, 1.0), field.a);
#endif
    ivec2 first = ivec2(pixel) * SUPERSAMPLE;
    vec4 sum = vec4(0.0);
    for (int k = 0; k < SUPERSAMPLE * SUPERSAMPLE; k++) {
#if MARKS
        vec4 own = light_at(first + ivec2(k % SUPERSAMPLE, k / SUPERSAMPLE));
        sum += vec4(composited(own, haze, paper), min(own.a * exposure, 1.0));
#else
        sum.rgb += paper;
#endif
    }
    float shown = CUT_OFF == 0 ? dim : dim * share_shown(pixel);
    vec4 light = mix(vec4(background, 0.0), sum / float(SUPERSAMPLE * SUPERSAMPLE), shown);

    // Roberts's R2 sequence. Under half a level, so that a flat color keeps its exact value.
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    color = vec4(srgb(light.rgb) + dither * (0.9 / 255.0), 1.0);
#if ALPHA
    // Straight alpha, such that sRGB values laid over black give the opaque picture.
    float alpha = min(floor(255.0 * max(greatest(color.rgb), light.a) + 0.5) / 255.0, 1.0);
    color = alpha > 0.0 ? vec4(color.rgb / alpha, alpha) : vec4(0.0);
#endif
}
