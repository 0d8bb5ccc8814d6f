// A sum of floats below 2 in size, as whole multiples of 2^-30. Integers add up to the same in any
// order, so the particles of a cell need no ordering pass.

// A thread adds up to 65,535 terms with a plain +, which is cheaper than carrying: `wrapped` gives
// the low bits of the sum, and `coarse` the high ones.
struct BoundedSum {
    ivec3 wrapped, coarse;
    int bits;  // of all terms together
};
const BoundedSum NO_TERMS = BoundedSum(ivec3(0), ivec3(0), 0);
const int TWO_OR_MORE = 0x40000000;  // the bit that such a float has, as have NaN and infinity

void add_term(inout BoundedSum sum, vec3 term) {
    ivec3 whole = ivec3(term * 1073741824.0), bits = floatBitsToInt(term);
    sum.wrapped += whole;
    sum.coarse += whole >> 16;
    sum.bits |= bits.x | bits.y | bits.z;
}
void add_term(inout BoundedSum sum, vec2 term) { add_term(sum, vec3(term, 0.0)); }
void add_term(inout BoundedSum sum, float term) { add_term(sum, vec3(term, 0.0, 0.0)); }

vec3 total_of(BoundedSum sum) {
    uvec3 fine = uvec3(sum.wrapped - (sum.coarse << 16));
    ivec3 upper = sum.coarse + ivec3(fine >> 16);
    // Three digits of 16 bits, which leave room for the sum over a group's threads.
    ivec3 low = ivec3(fine & 0xFFFFu), middle = upper & 0xFFFF, high = upper >> 16;
    int too_large = sum.bits & TWO_OR_MORE;
    JOIN_THREADS(low, SUM);
    JOIN_THREADS(middle, SUM);
    JOIN_THREADS(high, SUM);
    JOIN_THREADS(too_large, MAX);
    middle += low >> 16;
    // The low word counts as signed, so that a small negative total doesn't cancel away.
    ivec3 low_word = (low & 0xFFFF) | (middle << 16);
    precise vec3 total = 4.0 * vec3(high + (middle >> 16) - (low_word >> 31)) + vec3(low_word) * (1.0 / 1073741824.0);
    return too_large == 0 ? total : vec3(NOT_A_NUMBER);
}
