// A walker that stops claims the ground around it. Claims are listed by square, and the table of
// squares repeats across the world.
#include "dla/launch.glsl"
#ifndef CLAIM_SIDE
#define CLAIM_SIDE 256
#define CLAIM_REACH 2.0
#endif

const int FLYING = -1, LOST = -2;  // any other fate is the row that the walker touched

uniform int walker_room;  // a trail's nth point is at nth * walker_room + the walker's index

int square_of(vec2 position) {
    ivec2 square = (ivec2(floor(wrapped(position))) + half_width) >> 2;
    if (LINE == 1) square.x = min(square.x, half_width / 2 - 1);  // the last takes what is left over
    square &= CLAIM_SIDE - 1;
    return square.y * CLAIM_SIDE + square.x;
}

// No square is narrower than a claim, so each claim is listed in those under its four corners.
int claimed_square(vec2 place, int corner) {
    return square_of(place + CLAIM_REACH * (2.0 * vec2(corner & 1, corner >> 1) - 1.0));
}
