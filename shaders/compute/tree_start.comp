#version 430
// Starts each walk, and sets the error that a body will accept from one node: a share of its gross
// pull, the sum of the sizes of all pulls on it. The nodes beside the path to its leaf hold all the
// other bodies, and give that sum roughly.
#include "compute/tree_walker.glsl"

uniform float tolerance;
layout(std430) writeonly buffer Allowances { vec4 allowances[]; };
layout(std430) writeonly buffer Cursors { ivec2 cursors[]; };
layout(std430) writeonly buffer Field { vec4 field[]; };

void main() {
    if (thread_index() >= thread_count) return;
    int walker = int(thread_index());
    pick_up_bodies(walker);
    vec4 gross = vec4(0.0);
    for (ivec2 cursor = root(); cursor.y < count;) {
        View node = view_of(cursor);
        vec4 inverse = inverse_distance(node.distance_squared + variance_of(node), cursor);
        vec4 ux = node.x * inverse, uy = node.y * inverse, uz = node.z * inverse;
        vec4 unsoftened = sqrt(ux * ux + uy * uy + uz * uz + variance_of(node) * inverse * inverse);
        if (!node.holds_own) gross += node.mass * inverse * inverse * unsoftened;
        cursor = node.holds_own ? node.inside : node.after;
    }
    allowances[walker] = tolerance * gross;
    cursors[walker] = root();
    for (int k = 0; k < 4; k++) field[rows[k]] = vec4(0.0);
}
