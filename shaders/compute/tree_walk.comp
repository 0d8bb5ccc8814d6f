#version 430
// Walks the tree for four neighboring bodies at once, one in each component of a vec4, so that
// each node read serves all four. After `turns` nodes a thread saves its place for the next pass.
#include "lib/thread.glsl"

uniform samplerBuffer centers, squares, products;
uniform isamplerBuffer links;
uniform int count, turns;
uniform bool resume;
uniform float theta_squared, softening_squared;
layout(std430) buffer Field { vec4 field[]; };
layout(std430) buffer Cursors { ivec2 cursors[]; };
layout(std430) writeonly buffer Unfinished { uint unfinished; };

void main() {
    uint thread = thread_index();
    if (thread >= thread_count) return;
    ivec2 cursor = resume ? cursors[thread] : ivec2(count > 1, 0);
    int node = cursor.x, first = cursor.y;
    if (first == count) return;

    ivec4 places = min(4 * int(thread) + ivec4(0, 1, 2, 3), count - 1);
    ivec4 rows;
    mat4 own, sums;
    for (int k = 0; k < 4; k++) {
        rows[k] = texelFetch(links, 2 * places[k]).x;
        own[k] = texelFetch(centers, 2 * places[k]);
        sums[k] = resume ? field[rows[k]] : vec4(0.0);
    }
    own = transpose(own);
    sums = transpose(sums);

    for (int turn = 0; turn < turns && first < count; turn++) {
        vec4 center = texelFetch(centers, node), square = texelFetch(squares, node);
        ivec2 link = texelFetch(links, node).xy;
        int end = link.y >> 1;
        vec4 x = center.x - own[0], y = center.y - own[1], z = center.z - own[2];
        vec4 r2 = softening_squared + x * x + y * y + z * z;
        float nearest = min(min(r2.x, r2.y), min(r2.z, r2.w));
        bool holds_own = first <= places.w && end > places.x && (node & 1) == 1;
        if (holds_own || nearest * theta_squared < square.w) {
            node = link.x;
            continue;
        }
        vec3 product = texelFetch(products, node).xyz;
        vec4 inverse = mix(vec4(0.0), inversesqrt(r2), greaterThan(r2, vec4(0.0)));
        inverse = mix(inverse, vec4(0.0), equal(places, ivec4(first)));
        x *= inverse, y *= inverse, z *= inverse;
        vec4 sx = square.x * x + product.x * y + product.z * z;
        vec4 sy = product.x * x + square.y * y + product.y * z;
        vec4 sz = product.z * x + product.y * y + square.z * z;
        vec4 along = sx * x + sy * y + sz * z;
        float trace = square.x + square.y + square.z;
        vec4 q = inverse * inverse;
        vec4 radial = 1.0 + q * (7.5 * along - 1.5 * trace), skew = 3.0 * q;
        vec4 pull = center.w * q;
        sums[0] += pull * (radial * x - skew * sx);
        sums[1] += pull * (radial * y - skew * sy);
        sums[2] += pull * (radial * z - skew * sz);
        sums[3] += center.w * inverse * (1.0 + q * (1.5 * along - 0.5 * trace));
        node = link.y;
        first = end;
    }

    sums = transpose(sums);
    for (int k = 0; k < 4; k++) field[rows[k]] = sums[k];
    cursors[thread] = ivec2(node, first);
    if (first < count) unfinished = 1u;
}
