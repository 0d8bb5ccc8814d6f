#version 430
// The kick, and the drift that ends the step.
#include "lib/finite.glsl"
#include "gravity/motion.glsl"

layout(std430) readonly buffer Field { real4 field[]; };

void main() {
    int row = own_row();
    if (!is_one_of_many()) return;
    real4 body = bodies[row], motion = motions[row];
    motion.xyz += g_dt * field[row].xyz;
    body.xyz += last_drift * motion.xyz;
    bodies[row] = body;
    motions[row] = motion;
    if (TIDES == 1 && tide_scale * field[row].w > 1.0) note_bad_step(0u);
    require_finite(body.xyz, 0u);
    require_finite(motion.xyz, 0u);
}
