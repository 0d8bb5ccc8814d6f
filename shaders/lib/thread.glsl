// A line of threads. A large dispatch is folded into two axes, so some lie past thread_count.
#ifndef GROUP_SIZE
#define GROUP_SIZE 256
#endif
#ifndef SOFTWARE
#define SOFTWARE 0
#endif
layout(local_size_x = GROUP_SIZE) in;

uniform uint thread_count;

uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

uint thread_index() {
    return group_index() * uint(GROUP_SIZE) + gl_LocalInvocationID.x;
}
