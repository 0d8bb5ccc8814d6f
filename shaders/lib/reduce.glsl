// Each group adds up `term` over its share of the rows, in an order that never varies.
#include "lib/thread.glsl"

dvec4 term(uint row);  // what a kernel supplies

uniform uint count;

layout(std430) writeonly buffer Totals { dvec4 totals[]; };  // one for each group

shared dvec4 running[GROUP_SIZE];

void main() {
    uint lane = gl_LocalInvocationID.x;
    dvec4 sum = dvec4(0.0);
    for (uint row = thread_index(); row < count; row += thread_count) sum += term(row);
    running[lane] = sum;
    for (uint reach = uint(GROUP_SIZE) / 2u; reach > 0u; reach /= 2u) {
        barrier();
        if (lane < reach) running[lane] += running[lane + reach];
    }
    if (lane == 0u) totals[group_index()] = running[0];
}
