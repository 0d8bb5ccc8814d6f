// Takes a walker back to where it first stood on ground that an earlier launch has claimed.
// It waits there for the next step, when the new disc is in place.
#include "dla/claims.glsl"

void give_way(int index) {
    int move = 0, begun = flights[index].moves_begun;
    while (move < begun && !is_claimed(imageLoad(trails, move * walker_room + index).xy, index)) move++;
    if (move < begun) {
        flights[index].fate = FLYING;
        flights[index].end.position = imageLoad(trails, move * walker_room + index).xy;
        flights[index].end.heading = flights[index].start.heading;
    } else if (flights[index].fate >= 0 && reach_of(flights[index].end.position) > limit) {
        atomicMin(first_beyond, index);
    }
}
