#version 430
// Each host takes in its guests among a slice of the rows, in row order.
#include "lib/thread.glsl"
#include "gravity/motion.glsl"

uniform int first_row;
uniform int end_row;
uniform usamplerBuffer hosts;
uniform usamplerBuffer guests;

void main() {
    int row = int(thread_index());
    if (row >= int(thread_count) || texelFetch(guests, row).x == 0u) return;
    dvec4 moment = moment_of(bodies[row]);
    dvec3 momentum = moment.w * dvec3(motions[row].xyz);
    for (int other = first_row; other < end_row; other++) {
        if (other == row || int(texelFetch(hosts, other).x) != row) continue;
        dvec4 guest = moment_of(bodies[other]);
        moment += guest;
        momentum += guest.w * dvec3(motions[other].xyz);
    }
    if (moment.w == 0.0) return;
    bodies[row] = real4(center_of_mass(moment), moment.w);
    motions[row].xyz = real3(momentum / moment.w);
}
