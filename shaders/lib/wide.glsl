// A 2D vector of 64-bit integers, as (low word of x, of y, high word of x, of y).

ivec4 widened(ivec2 narrow) {
    return ivec4(narrow, narrow >> 31);
}

ivec4 wide_sum(ivec4 a, ivec4 b) {
    uvec2 carry;
    uvec2 low = uaddCarry(uvec2(a.xy), uvec2(b.xy), carry);
    return ivec4(low, a.zw + b.zw + ivec2(carry));
}

// The low word counts as signed, so that a small negative number doesn't cancel away.
vec2 narrowed(ivec4 wide) {
    return vec2(wide.zw - (wide.xy >> 31)) * 4294967296.0 + vec2(wide.xy);
}
