#version 430
#include "dla/give_way.glsl"

void main() {
    if (int(thread_index()) < walker_count) give_way(int(thread_index()));
}
