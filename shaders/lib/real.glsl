// Numbers in the precision that DOUBLE chooses.
#ifndef DOUBLE
#define DOUBLE 0
#endif

#if DOUBLE
#define real double
#define real3 dvec3
#define real4 dvec4
#else
#define real float
#define real3 vec3
#define real4 vec4
#endif
