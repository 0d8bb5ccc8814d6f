#version 430
// Adds up the field along a walk. After `turns` nodes it saves its place for the next dispatch.
#include "compute/tree_walker.glsl"

uniform samplerBuffer allowances;
uniform int first_walker, turns;
uniform float widest_squared;  // of a node's radius over its distance, whatever its mass
layout(std430) buffer Field { vec4 field[]; };
layout(std430) buffer Cursors { ivec2 cursors[]; };
layout(std430) writeonly buffer Unfinished { uint unfinished; };

// The terms that the series leaves out grow with the node's fourth moment, and without bound as a
// body nears its edge; after Salmon and Warren (1994). That moment is about variance^2 for an even
// spread of mass, and variance radius^2 if a light body lies far out, like a sun's planet.
bool is_too_coarse(View node, vec4 inverse, vec4 allowance) {
    vec4 inverse_squared = inverse * inverse;
    vec4 bulk = variance_of(node) * inverse_squared, edge = node.radius_squared * inverse_squared;
    vec4 error = node.mass * inverse_squared * bulk * (bulk + 0.2 * edge);
    vec4 excess = max(
        error - allowance * (1.0 - edge) * (1.0 - edge),
        node.radius_squared - widest_squared * node.distance_squared);
    return max(max(excess.x, excess.y), max(excess.z, excess.w)) > 0.0;
}

// The Taylor series of M / R about the center of mass, to second order, and its gradient.
// u is d / R, and s is u times the matrix of mean squares and products. The last column is M / R.
mat4 field_of(View node, vec4 inverse) {
    vec4 ux = node.x * inverse, uy = node.y * inverse, uz = node.z * inverse;
    vec4 sx = node.squares.x * ux + node.products.x * uy + node.products.z * uz;
    vec4 sy = node.products.x * ux + node.squares.y * uy + node.products.y * uz;
    vec4 sz = node.products.z * ux + node.products.y * uy + node.squares.z * uz;
    vec4 along = sx * ux + sy * uy + sz * uz;
    vec4 inverse_squared = inverse * inverse, pull = node.mass * inverse_squared;
    vec4 radial = pull * (1.0 + inverse_squared * (7.5 * along - 1.5 * variance_of(node)));
    vec4 skew = 3.0 * inverse_squared;
    return mat4(
        radial * ux - pull * (skew * sx),
        radial * uy - pull * (skew * sy),
        radial * uz - pull * (skew * sz),
        node.mass * inverse * (1.0 + inverse_squared * (1.5 * along - 0.5 * variance_of(node))));
}

void main() {
    if (thread_index() >= thread_count) return;
    int walker = first_walker + int(thread_index());
    ivec2 cursor = cursors[walker];
    if (cursor.y == count) return;
    pick_up_bodies(walker);
    vec4 allowance = texelFetch(allowances, walker);

    mat4 sums = mat4(0.0);
    for (int turn = 0; turn < turns && cursor.y < count; turn++) {
        View node = view_of(cursor);
        vec4 inverse = inverse_distance(node.distance_squared, cursor);
        bool is_branch = (cursor.x & 1) == 1;
        if (node.holds_own || is_branch && is_too_coarse(node, inverse, allowance)) {
            cursor = node.inside;
        } else {
            sums += field_of(node, inverse);
            cursor = node.after;
        }
    }

    sums = transpose(sums);
    for (int k = 0; k < 4; k++) {
        if (4 * walker + k < count) field[rows[k]] += sums[k];
    }
    cursors[walker] = cursor;
    if (cursor.y < count) unfinished = 1u;
}
