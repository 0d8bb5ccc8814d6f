// What a particle senses. Particles are (x, y, heading, row).
#include "lib/neighbors.glsl"
#include "lib/angle.glsl"

uniform float radius;

const int GREEN = 0, BROWN = 1, BLUE = 2, YELLOW = 3, MAGENTA = 4;
const float CLOSE = 1.3;

vec4 self;
vec2 facing;

vec2 begin(int query) {
    self = texelFetch(sorted, query);
    facing = direction(self.z);
    return self.xy;
}

// (neighbors, those on the right, those that are close)
ivec4 pair(vec2 offset, vec4 other) {
    float squared = dot(offset, offset);
    bool sensed = squared < radius * radius && other.w != self.w;
    float along_x = offset == vec2(0.0) ? 1.0 : offset.x;
    bool right = facing.x * offset.y >= facing.y * along_x;
    return ivec4(sensed, sensed && right, sensed && squared < CLOSE * CLOSE, 0);
}

// The colors of Schmickl et al. (2016).
int kind_of(ivec4 sum) {
    if (sum.z > 15) return MAGENTA;
    return sum.x > 35 ? YELLOW : sum.x > 15 ? BLUE : sum.x >= 13 ? BROWN : GREEN;
}
