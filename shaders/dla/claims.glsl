// A walker that stops claims the ground around it. Claims are listed by square, and the table of
// squares repeats across the world.
#include "dla/flights.glsl"
#ifndef CLAIM_SIDE
#define CLAIM_SIDE 256
#define CLAIM_REACH 2.0
#endif

const int SQUARES = CLAIM_SIDE * CLAIM_SIDE;

// Each square's first claim, then each claim's next; 0 ends a list. A walker has four claims.
layout(r32i) FRESH uniform iimageBuffer claims;
// Where each move began: the nth of a walker at nth * walker_room + its index.
layout(rg32f) uniform imageBuffer trails;
uniform int walker_room;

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

void claim(vec2 place, int index) {
    flights[index].claimed = place;
    for (int corner = 0; corner < 4; corner++) {
        int own = SQUARES + 4 * index + corner;
        imageStore(claims, own, ivec4(imageAtomicExchange(claims, claimed_square(place, corner), own)));
    }
}

// Whether a walker launched before this one has claimed the ground here.
bool is_claimed(vec2 position, int index) {
    int listed = imageLoad(claims, square_at(ivec2(floor(position)))).x;
    for (; listed != 0; listed = imageLoad(claims, listed).x) {
        int owner = (listed - SQUARES) >> 2;
        vec2 offset = wrapped(flights[owner].claimed - position);
        if (owner < index && dot(offset, offset) < CLAIM_REACH * CLAIM_REACH) return true;
    }
    return false;
}

// The claim may be one of an earlier step, which does no harm.
void clear_claimed_squares(int index) {
    vec2 place = flights[index].claimed;
    for (int corner = 0; corner < 4; corner++) imageStore(claims, claimed_square(place, corner), ivec4(0));
}
