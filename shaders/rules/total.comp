#version 430
// Reduces the terms of some slots. Each group takes a share of one slot's rows, and with JOIN one
// group then takes their results. The order depends on nothing but the number of rows.
#include "lib/live_count.glsl"
#include "rules/fine.glsl"
#ifndef JOIN
#define JOIN 0
#define WORLD_SLOTS 2
#define ROWS_PER_GROUP 4096
#define CELLS 0  // their number, or 0 for the particles
#define OPERATIONS int[](0, 5)  // by slot: SUM, MIN or MAX, plus INTEGERS
#endif

const int SUM = 0, MIN = 1, MAX = 2, INTEGERS = 4;
const int operations[WORLD_SLOTS] = OPERATIONS;

uniform int first_slot;
uniform int terms_per_slot;
uniform int shares_per_slot;
uniform usamplerBuffer terms;
layout(std430) buffer Shares { vec2 shares[]; };
layout(std430) writeonly buffer Totals { vec2 totals[]; };

shared vec2 running[GROUP_SIZE];

// As two floats, which hold an integer exactly.
vec2 from_word(uint word, int operation) {
    return operation < INTEGERS ? vec2(uintBitsToFloat(word), 0.0) : vec2(int(word) & ~255, word & 255u);
}

vec2 combined(vec2 a, vec2 b, int how) {
    if (how != SUM) return (a.x < b.x || a.x == b.x && a.y < b.y) == (how == MIN) ? a : b;
    precise float high = a.x + b.x, low = sum_error(a.x, b.x) + a.y + b.y, sum = high + low;
    return vec2(sum, sum_error(high, low));
}

void main() {
    int lane = int(gl_LocalInvocationID.x), group = int(group_index()), per_slot = JOIN == 1 ? 1 : shares_per_slot;
    if (thread_index() >= thread_count) return;
    int slot = first_slot + group / per_slot, share = group % per_slot, operation = operations[slot], how = operation & 3;
    int count = CELLS > 0 ? CELLS : live_count(), list = world_index() * WORLD_SLOTS + slot;
    uint far = (operation < INTEGERS ? 0x7F800000u : 0x7FFFFFFFu) + (how == MIN ? 0u : operation < INTEGERS ? 0x80000000u : 1u);
    vec2 total = from_word(how == SUM ? 0u : far, operation);
#if JOIN
    for (int nth = lane; nth * ROWS_PER_GROUP < count; nth += GROUP_SIZE) {
        total = combined(total, shares[list * shares_per_slot + nth], how);
    }
#else
    for (int row = share * ROWS_PER_GROUP + lane; row < min((share + 1) * ROWS_PER_GROUP, count); row += GROUP_SIZE) {
        total = combined(total, from_word(texelFetch(terms, list * terms_per_slot + row).x, operation), how);
    }
#endif
    running[lane] = total;
    for (int apart = GROUP_SIZE / 2; apart > 0; apart /= 2) {
        barrier();
        if (lane < apart) running[lane] = combined(running[lane], running[lane + apart], how);
    }
    if (lane > 0) return;
    if (JOIN == 1) totals[list] = running[0];
    else shares[list * shares_per_slot + share] = running[0];
}
