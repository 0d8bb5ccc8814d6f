// What one particle feels of another. Particles are (x, y, species, row).
#include "lib/neighbors.glsl"

// For each pair of species: min_radius, max_radius, and the factors of the push and of the pull.
uniform samplerBuffer rules;
uniform int species_count;

layout(std430) buffer Motion { vec4 motion[]; };  // by row: position, velocity

vec4 self;
int first_rule;

vec2 begin(int query) {
    self = texelFetch(sorted, query);
    first_rule = int(self.z) * species_count;
    return self.xy;
}

vec4 rule_for(vec4 other) {
    return texelFetch(rules, first_rule + int(other.z));
}
