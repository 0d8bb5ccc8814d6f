// What passes from stage to stage: a color, and (x, y, radius) in pixels. Radius < 0 is hidden.
#define MARK { flat vec4 color; flat vec3 shape; }

#ifndef SHADE_WIDTH
#define SHADE_WIDTH 1
#define SCALED 1
#define FILTERED 1
#define STREAKED 1
#define SOFT 0
#endif

// Anything thinner would flicker between pixels, so it is drawn this wide and dimmed to match.
const float LEAST_RADIUS = 0.6;
// A soft disc holds as much light as a sharp one of the same diameter, spread over this radius.
const float SOFT_SPREAD = 1.7320508;

float disc_reach(float radius) {
    return SOFT == 1 ? max(SOFT_SPREAD * radius, 2.0 * LEAST_RADIUS) : max(radius, LEAST_RADIUS) + 0.5;
}
