// Gives every thread of a group the sum, the least or the greatest of their values.
#if CROWDED
#define JOIN_THREADS(value, how) value = joined(value, how)
const int SUM = 0, MIN = 1, MAX = 2;

#define DEFINE_JOINED(NUMBER, PAIR, TRIPLE, PARTS) \
    shared TRIPLE PARTS[GROUP_SIZE]; \
    TRIPLE joined(TRIPLE value, int how) { \
        uint lane = gl_LocalInvocationID.x; \
        barrier(); \
        PARTS[lane] = value; \
        for (uint apart = uint(GROUP_SIZE) / 2u; apart > 0u; apart /= 2u) { \
            barrier(); \
            if (lane < apart) { \
                TRIPLE a = PARTS[lane], b = PARTS[lane + apart]; \
                PARTS[lane] = how == SUM ? a + b : how == MIN ? min(a, b) : max(a, b); \
            } \
        } \
        barrier(); \
        return PARTS[0]; \
    } \
    PAIR joined(PAIR value, int how) { return joined(value.xyx, how).xy; } \
    NUMBER joined(NUMBER value, int how) { return joined(TRIPLE(value), how).x; }

DEFINE_JOINED(float, vec2, vec3, float_parts)
DEFINE_JOINED(int, ivec2, ivec3, int_parts)
#else
#define JOIN_THREADS(value, how)
#endif
