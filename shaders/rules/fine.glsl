// Values as the sum of two floats. Knuth's and Dekker's sums and products give what float32 drops.

float sum_error(float a, float b) {
    precise float sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    return error;
}

float first_12_bits(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u); }

float product_error(float a, float b) {
    precise float a1 = first_12_bits(a), a2 = a - a1, b1 = first_12_bits(b), b2 = b - b1;
    precise float error = (((a1 * b1 - a * b) + a1 * b2) + a2 * b1) + a2 * b2;
    return error;
}

// The form that is stored: 46 bits after the leading one, so that a float64 holds it exactly.
vec2 settled(float high, float low) {
    precise float sum = high + low;
    precise float shift = uintBitsToFloat(floatBitsToUint(sum) & 0x7F800000u) * (1.5 / 8388608.0);
    precise float rest = (sum_error(high, low) + shift) - shift;
    precise float nearest = sum + rest, left = rest - (nearest - sum);
    return vec2(nearest, left);
}

// A value from 0 up to a period, which is above 0, and the number of periods that were taken off.
vec3 within_period(float high, float low, float period, float period_low) {
    precise float sum = high + low, laps = floor(sum / period), whole = laps * period;
    precise float less = (sum_error(high, low) + sum_error(sum, -whole)) - product_error(laps, period) - laps * period_low;
    precise float part = sum - whole, rest = part + less;
    // The quotient may have been rounded to either side. A value a hair below the period becomes 0.
    precise float beyond = (part - period) + (less - period_low);
    float more = rest < 0.0 ? -1.0 : float(beyond > -period * (1.0 / 17592186044416.0));
    precise float moved = part - more * period;
    precise float moved_low = (less + sum_error(part, -more * period)) - more * period_low;
    vec2 inside = settled(moved, moved_low);
    precise float gap = (inside.x - period) + (inside.y - period_low);
    if (inside.x < 0.0 || gap >= 0.0) {  // by that hair, or since the value was too large to tell
        more += float(gap >= 0.0);
        inside = vec2(0.0);
    }
    return vec3(inside, laps + more);
}

// The same for one float.
vec2 coarsely_within_period(float value, float period) {
    precise float laps = floor(value / period), rest = value - laps * period;
    precise float inside = rest < 0.0 ? rest + period : rest;
    laps -= float(rest < 0.0);
    return inside >= 0.0 && inside < period ? vec2(inside, laps) : vec2(0.0, laps + 1.0);
}
