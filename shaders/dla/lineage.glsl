// Where each disc hangs in its tree.
#include "dla/world.glsl"

layout(std430) FRESH buffer Lineage { ivec4 lineage[]; };  // (parent, arrival, tree, generation)
