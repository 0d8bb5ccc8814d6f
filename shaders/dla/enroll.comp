#version 430
#include "dla/enroll.glsl"

uniform int skipped;  // new discs that earlier dispatches took

void main() {
    int row = first_new + skipped + int(thread_index());
    if (thread_index() < thread_count && row < disc_count) enroll(row);
}
