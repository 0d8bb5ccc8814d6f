// What the passes of a step tell each other of a walker.
#include "dla/launch.glsl"

const int FLYING = -1, LOST = -2;  // any other fate is the row that the walker touched

struct Flight {
    Walker start;
    Walker end;
    vec2 claimed;  // where it stuck, even if it then gives way
    int fate;
    int moves_begun;
};

layout(std430) FRESH buffer Flights { Flight flights[]; };
