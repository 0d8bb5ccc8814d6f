// Moves a walker past the cluster as it stood before this step, until it sticks.
#include "dla/cluster.glsl"
#include "dla/claims.glsl"

uniform int moves;
uniform float wiggle;  // radians
uniform float stickiness;

// The angle of a vector. One Newton step mends a GPU's rough atan.
float bearing(vec2 toward) {
    float rough = atan(toward.y, toward.x);
    vec2 unit = direction(rough);
    return rough + (unit.x * toward.y - unit.y * toward.x) / dot(unit, toward);
}

// The rim's radius over the walker's distance. A strip with wrapping sides maps onto the same.
float closeness(vec2 position, float rim) {
    float reach = reach_of(position);
    return LINE == 1 ? exp(min(rim - reach, 0.0) * TAU / float(2 * half_width)) : rim / reach;
}

// Where a Brownian path first meets the rim: the Poisson kernel, as the Moebius image
// (u + a) / (1 + a u) of a uniform point u of the unit circle.
vec2 returned(vec2 position, float rim, float share) {
    float a = closeness(position, rim);
    vec2 u = direction(TAU * share);
    vec2 turn = vec2(2.0 * a + (1.0 + a * a) * u.x, (1.0 - a * a) * u.y);
#if LINE
    float shift = bearing(turn) * float(2 * half_width) / TAU;
    return wrapped(vec2(position.x + shift, rim - float(half_width)));
#else
    return rim * normalize(position.x * turn + position.y * vec2(-turn.y, turn.x));
#endif
}

float within_turn(float angle) {
    return angle < 0.0 ? angle + TAU : angle >= TAU ? angle - TAU : angle;
}

void walk(int index, int step_number) {
    Walker walker = flights[index].start;
    vec2 position = walker.position;
    float heading = walker.heading, rim = rim_around(intBitsToFloat(extent_bits));
    uvec4 key = stream(seed, step_number, walker.launch);

    int fate = FLYING, move = 0;
    for (; move < moves && fate == FLYING; move++) {
        imageStore(trails, move * walker_room + index, position.xyxy);
        vec4 luck = draw(key, move);
        heading = BROWNIAN == 1 ? TAU * luck.x : within_turn(heading + wiggle * (2.0 * luck.x - 1.0));
        vec2 facing = direction(heading);
        float free = clearance(position);
        Contact first = NO_CONTACT;
        search(position, facing, 0.0, free, first);

        if (first.travel > 1.0) {
            position = wrapped(position + (BROWNIAN == 1 ? max(free, 1.0) : 1.0) * facing);
            if (LINE == 1 && position.y < -float(half_width) - 1.0) fate = LOST;
#if BROWNIAN
            if (closeness(position, rim) < 0.5) position = returned(position, rim, luck.z);
#else
            if (reach_of(position) > rim + 1.0) fate = LOST;
#endif
        } else if (first.travel < 0.0) {
            fate = LOST;  // a disc has landed on it
        } else if (luck.y < stickiness) {
            fate = first.row;
            position = resting_place(position, facing, first);
        } else if (BROWNIAN == 0) {
            heading = within_turn(bearing(wrapped(position - first.center)) + 0.5 * TAU * (luck.z - 0.5));
        }
    }

    if (fate >= 0) claim(position, index);
    flights[index].end = Walker(position, heading, walker.launch);
    flights[index].fate = fate;
    flights[index].moves_begun = move;
}
