// numpy's functions, where GLSL's own differ, are undefined, or are too coarse on some GPUs.
#include "lib/angle.glsl"
#include "rules/fine.glsl"
#ifndef ROUNDS_CORRECTLY
#define ROUNDS_CORRECTLY 0
#endif

#define NOT_A_NUMBER uintBitsToFloat(0x7FC00000u)
#define MOST_FLOAT uintBitsToFloat(0x7F800000u)  // infinity
#define LEAST_FLOAT uintBitsToFloat(0xFF800000u)
#define MOST_INT 0x7FFFFFFF
#define LEAST_INT (-0x7FFFFFFF - 1)

// A driver may assume that there is no NaN, so these look at the bits.
uint size_bits(float x) { return floatBitsToUint(x) & 0x7FFFFFFFu; }
bool is_nan(float x) { return size_bits(x) > 0x7F800000u; }
bool is_infinite(float x) { return size_bits(x) == 0x7F800000u; }
bool is_within_range(float x) { return size_bits(x) < 0x7E800000u; }  // 2^126
bool is_storable(float x) { return size_bits(x) < floatBitsToUint(1e36); }
bool signbit(float x) { return floatBitsToInt(x) < 0; }

// A GPU may divide by taking a reciprocal, and then 41 / 82 is not quite a half.
float quotient(float a, float b) {
    precise float estimate = a / b;
#if !ROUNDS_CORRECTLY
    precise float better = estimate + ((a - estimate * b) - product_error(estimate, b)) / b;
    if (is_within_range(better) && estimate != 0.0) return better;
#endif
    return estimate;
}

// Its root may be a little off too. An exact one has at most 12 bits.
float length_from(float squared) {
    float estimate = sqrt(squared);
#if !ROUNDS_CORRECTLY
    precise float exact = first_12_bits(uintBitsToFloat(floatBitsToUint(estimate) + 0x800u));
    if (exact * exact == squared) return exact;
#endif
    return estimate;
}

// The float at or just below a + b, where b is the smaller.
float truncated_sum(float a, float b) {
    precise float sum = a + b, below = sum * (1.0 - 1.0 / 16777216.0);
    return sum_error(a, b) < 0.0 ? below : sum;
}

// Scaled by a power of two, so that no square overflows or underflows.
float hypot(float x, float y) {
    float large = max(abs(x), abs(y));
    int shift = large > 1e12 ? -80 : large < 1e-12 ? 80 : 0;
    precise vec2 scaled = vec2(x, y) * intBitsToFloat((127 + shift) << 23);
    precise float size = length_from(dot(scaled, scaled)) * intBitsToFloat((127 - shift) << 23);
    return size;
}

float root(float x) { return x >= 0.0 ? length_from(x) : NOT_A_NUMBER; }
float square_root(float x) { return x >= 0.0 ? sqrt(x) : NOT_A_NUMBER; }
float logarithm(float x) { return x > 0.0 ? log(x) : x == 0.0 ? LEAST_FLOAT : NOT_A_NUMBER; }

float square(float x) { return x * x; }
vec2 square(vec2 x) { return x * x; }
vec3 square(vec3 x) { return x * x; }
int square(int x) { return x * x; }

// From 2^23 on, an angle has no fraction left.
float cosine(float angle) { return abs(angle) < 8388608.0 ? direction(angle).x : NOT_A_NUMBER; }
float sine(float angle) { return abs(angle) < 8388608.0 ? direction(angle).y : NOT_A_NUMBER; }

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

// A small whole exponent is multiplied out, so that 2^3 is just 8.
float power(float base, float exponent) {
    precise float product = 1.0, factor = abs(base);
    int times = int(min(abs(exponent), 256.0));
    for (int bit = 0; bit < 7; bit++) {
        if (((times >> bit) & 1) == 1) product *= factor;
        factor *= factor;
    }
    bool is_whole = fract(exponent) == 0.0 || is_infinite(exponent);
    float size = base == 0.0 ? exponent > 0.0 ? 0.0 : MOST_FLOAT : pow(abs(base), exponent);
    if (is_whole && times < 128 && is_within_range(product)) size = exponent < 0.0 ? quotient(1.0, product) : product;
    if (base < 0.0 && !is_whole) return NOT_A_NUMBER;
    return signbit(base) && fract(0.5 * exponent) == 0.5 ? -size : size;
}

int power(int base, int exponent) {
    int product = 1;
    for (int bit = 0; bit < 5; bit++) {  // from 2^32 on, only 0, 1 and -1 have a power that fits
        if (((exponent >> bit) & 1) == 1) product *= base;
        base *= base;
    }
    return exponent >= 32 ? product * base : product;
}

// With the sign of the divisor. The quotient may be off by a few, so it is taken twice.
float remainder(float a, float b) {
    precise float size = abs(b), rest = a * sign(b), laps = trunc(rest / size);
    if (!(abs(laps) < 1e14)) return NOT_A_NUMBER;
    rest = (rest - laps * size) - product_error(laps, size);
    laps = trunc(rest / size);
    rest = (rest - laps * size) - product_error(laps, size);
    if (rest >= size) rest -= size;
    if (rest < 0.0) rest = clamp(rest + size, 0.0, size * (1.0 - 1.0 / 16777216.0));
    return rest * sign(b);
}

int left_shift(int a, int b) { return uint(b) < 32u ? a << b : 0; }
int right_shift(int a, int b) { return a >> int(min(uint(b), 31u)); }

int floor_divide(int a, int b) {
    if (b == 0) return 0;
    uint size = uint(abs(a)), divisor = uint(abs(b));
    return (a < 0) == (b < 0) ? int(size / divisor) : -int((size + divisor - 1u) / divisor);
}

int remainder(int a, int b) {
    return b == 0 ? 0 : a - b * floor_divide(a, b);
}
