// The counters of `lib/counters.glsl`, for passes that only read them.
#include "lib/thread.glsl"

uniform isamplerBuffer counter_words;

int live_count() { return texelFetch(counter_words, 16 * world_index()).x; }
int first_child() { return texelFetch(counter_words, 16 * world_index() + 4).x; }
int next_id() { return texelFetch(counter_words, 16 * world_index() + 5).x; }
