#version 330
// For each cell: its color if it is crisp, or else its places on the palette; and its light.
#include "render/field.glsl"
#include "render/lighting.glsl"
#ifndef COMPONENTS
#define COMPONENTS 1
#define INTEGERS 0
#endif

uniform usamplerBuffer words;
uniform int first_word;
uniform vec2 range;    // the value at the start of the palette, and 1 over the palette's length
uniform float height;  // of the hills, in cells
out vec4 prepared;

const float AMBIENT = 0.25, SHINE = 0.9, SHININESS = 30.0;
const float MOST_PLACE = 4.0;  // so that a peak leaves no dark ring when it is sharpened

vec3 places_at(ivec2 cell) {
    cell = WRAPS == 1 ? cell + (cell_count & (cell >> 31)) - (cell_count & ((cell_count - 1 - cell) >> 31))
                      : clamp(cell, ivec2(0), cell_count - 1);
    vec3 values = vec3(0.0);
    for (int nth = 0; nth < COMPONENTS; nth++) {
        uint word = texelFetch(words, first_word + (nth * cell_count.y + cell.y) * cell_count.x + cell.x).x;
        values[nth] = INTEGERS == 1 ? float(int(word)) : uintBitsToFloat(word);
    }
    if (COMPONENTS > 1 && MIXED == 0) values = vec3(length(values));
    vec3 places = (values - range.x) * range.y;
    if (CYCLIC == 1) return -vec3(cos(6.2831853 * places.x), sin(6.2831853 * places.x), 0.0);
    return clamp(places, 1.0 - MOST_PLACE, MOST_PLACE);
}

float level_of(vec3 places) {
    return MIXED > 0 ? dot(max(places, 0.0), vec3(1.0, 1.0, float(MIXED > 2))) : places.x;
}

void main() {
    ivec2 cell = ivec2(gl_FragCoord.xy);
    vec3 own = places_at(cell);
    prepared = vec4(GROUND == CRISP ? color_of(own) : own, 1.0);
#if GROUND == CUBIC || RELIEF
    vec3 left = places_at(cell - ivec2(1, 0)), right = places_at(cell + ivec2(1, 0));
    vec3 above = places_at(cell - ivec2(0, 1)), below = places_at(cell + ivec2(0, 1));
    // A B-spline blurs. This takes that out beforehand, to the second order.
    if (GROUND == CUBIC) prepared.rgb -= (left + right + above + below - 4.0 * own) / 6.0;
    vec2 slope = 0.5 * height * vec2(level_of(right) - level_of(left), level_of(above) - level_of(below));
    vec3 normal = normalize(vec3(-slope, 1.0)), flat_ground = vec3(0.0, 0.0, 1.0);
    float shine = highlight(normal, SHININESS) - highlight(flat_ground, SHININESS);
    prepared.a = mix(diffuse_light(normal) / diffuse_light(flat_ground), 1.0, AMBIENT) + SHINE * max(shine, 0.0);
#endif
}
