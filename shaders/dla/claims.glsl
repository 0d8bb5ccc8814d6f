// A walker that stops claims the ground around it. Claims are listed by square, and the table of
// squares repeats across the world.
#include "dla/launch.glsl"
#ifndef CLAIM_SIDE
#define CLAIM_SIDE 256
#define CLAIM_REACH 2.0
#endif

const int FLYING = -1, LOST = -2;  // any other fate is the row that the walker touched

uniform int walker_room;  // a trail's nth point is at nth * walker_room + the walker's index

// The square that holds the unit square at `unit`.
int square_at(ivec2 unit) {
    unit += half_width;
#if LINE
    unit.x += unit.x < 0 ? 2 * half_width : unit.x >= 2 * half_width ? -2 * half_width : 0;
    unit.x = min(unit.x, half_width / 2 * 4 - 1);  // the last square takes what is left over
#endif
    ivec2 square = (unit >> 2) & (CLAIM_SIDE - 1);
    return square.y * CLAIM_SIDE + square.x;
}

// No square is narrower than a claim, so each claim is listed in those under its four corners.
int claimed_square(vec2 place, int corner) {
    return square_at(ivec2(floor(place)) + int(CLAIM_REACH) * (2 * ivec2(corner & 1, corner >> 1) - 1));
}
