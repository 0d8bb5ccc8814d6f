// numpy's functions, where GLSL's own differ, are undefined, or are too coarse on some GPUs.
#include "lib/angle.glsl"

float square_root(float x) { return x >= 0.0 ? sqrt(x) : NOT_A_NUMBER; }
float logarithm(float x) { return x > 0.0 ? log(x) : x == 0.0 ? LEAST_FLOAT : NOT_A_NUMBER; }

float square(float x) { return x * x; }
vec2 square(vec2 x) { return x * x; }
vec3 square(vec3 x) { return x * x; }
int square(int x) { return x * x; }

float cosine(float angle) { return direction(angle).x; }
float sine(float angle) { return direction(angle).y; }

// Reduced to an angle within pi / 8, where nine terms of the Taylor series suffice.
float arctan2(float y, float x) {
    float small = min(abs(x), abs(y)), large = max(abs(x), abs(y));
    bool near_diagonal = small > 0.41421356 * large;
    float t = near_diagonal ? (small - large) / (small + large) : small == 0.0 ? 0.0 : small / large;
    float tt = t * t;
    float tail = 1.0 / 11.0 - tt * (1.0 / 13.0 - tt * (1.0 / 15.0 - tt / 17.0));
    float angle = t - t * tt * (1.0 / 3.0 - tt * (0.2 - tt * (1.0 / 7.0 - tt * (1.0 / 9.0 - tt * tail))));
    if (near_diagonal) angle += TAU / 8.0;
    if (abs(y) > abs(x)) angle = TAU / 4.0 - angle;
    if (floatBitsToInt(x) < 0) angle = TAU / 2.0 - angle;
    return floatBitsToInt(y) < 0 ? -angle : angle;
}

// Near 0 the series, since the quotient would lose its digits there.
float hyperbolic_tangent(float x) {
    float xx = x * x, e = exp(-2.0 * min(abs(x), 20.0));
    float series = x - x * xx * (1.0 / 3.0 - xx * (2.0 / 15.0 - xx * (17.0 / 315.0)));
    return abs(x) < 0.2 ? series : sign(x) * (1.0 - e) / (1.0 + e);
}

float power(float base, float exponent) {
    if (exponent == 0.0) return 1.0;
    if (base == 0.0) return exponent > 0.0 ? 0.0 : MOST_FLOAT;
    float size = pow(abs(base), exponent);
    if (base > 0.0) return size;
    if (fract(exponent) != 0.0) return NOT_A_NUMBER;
    return fract(0.5 * exponent) == 0.0 ? size : -size;
}

int power(int base, int exponent) {
    int product = 1;
    for (int bit = 0; bit < 5; bit++) {  // from 2^32 on, only 0, 1 and -1 have a power that fits
        if (((exponent >> bit) & 1) == 1) product *= base;
        base *= base;
    }
    return exponent >= 32 ? product * base : product;
}

// With the sign of the divisor. The quotient may round to either side of a whole number.
float remainder(float a, float b) {
    precise float rest = (a - b * floor(a / b)) * sign(b), size = abs(b);
    if (rest < 0.0) rest += size;
    if (rest >= size) rest -= size;
    return rest * sign(b);
}

// The same angle, or the like, from 0 up to but never equal to its period.
float within_period(float value, float period) { return remainder(value, period); }
vec2 within_period(vec2 value, float period) { return vec2(remainder(value.x, period), remainder(value.y, period)); }
vec3 within_period(vec3 value, float period) { return vec3(within_period(value.xy, period), remainder(value.z, period)); }

int floor_divide(int a, int b) {
    if (b == 0) return 0;
    uint size = uint(abs(a)), divisor = uint(abs(b));
    return (a < 0) == (b < 0) ? int(size / divisor) : -int((size + divisor - 1u) / divisor);
}

int remainder(int a, int b) {
    return b == 0 ? 0 : a - b * floor_divide(a, b);
}
